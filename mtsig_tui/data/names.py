"""Resolves the names, perhaps with wildcards, that the user gives for systems and test sets."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import chain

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
    parts = ([given] if given in known else given.strip(", ").split(",") for given in asked)
    for pattern in chain.from_iterable(parts):
        own = [pattern] if pattern in known else [x for x in known if matches(x, pattern)]
        if not own:
            nearest = get_close_matches(pattern, known, _MOST_SHOWN, cutoff=0)
            shown = known if len(known) <= _MOST_SHOWN else dict.fromkeys([*nearest, *known])
            raise InputError(
                option,
                f" {quoted(pattern)}{suggestion(pattern, known)} is none of: ",
                listed(shown, _MOST_SHOWN),
            )
        chosen += own
    return list(dict.fromkeys(chosen))
