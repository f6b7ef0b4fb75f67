"""Resolves the names, perhaps with wildcards, that the user gives for systems and test sets."""

from collections.abc import Iterable
from difflib import get_close_matches

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.phrases import listed, matches, quoted, suggestion

_MOST_SHOWN = 12


def matching(asked: Iterable[str], found: Iterable[str], option: Option) -> list[str]:
    """Return the names in `found` that match `asked`, in the order asked for.

    Raise `InputError`, naming `option`, if a name or a pattern matches nothing.
    """
    known = list(dict.fromkeys(found))
    chosen = []
    patterns = []
    for given in asked:
        if given in known:  # A name may itself contain a comma.
            patterns.append(given)
        else:
            patterns.extend(given.strip(", ").split(","))
    for pattern in patterns:
        if pattern in known:
            chosen.append(pattern)
            continue
        matched = [name for name in known if matches(name, pattern)]
        if not matched:
            nearest = get_close_matches(pattern, known, _MOST_SHOWN, cutoff=0)
            shown = known if len(known) <= _MOST_SHOWN else dict.fromkeys([*nearest, *known])
            raise InputError(
                option,
                f" {quoted(pattern)}{suggestion(pattern, known)} matches nothing. Choose from: ",
                listed(shown, _MOST_SHOWN),
            )
        chosen += matched
    return list(dict.fromkeys(chosen))
