"""Guesses columns' roles from their cells, where their names give no role or a wrong one."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import chain, islice

from mtsig_tui.data import values
from mtsig_tui.data.terms import as_terms
from mtsig_tui.errors import InputError
from mtsig_tui.io.tables.numbers import is_number
from mtsig_tui.io.tables.paths import is_nested
from mtsig_tui.io.tables.roles import COORDINATES, FALLBACKS, RATER, RESERVED_NAMES, Roles
from mtsig_tui.io.tables.sheet import Sheet
from mtsig_tui.options.reading import NO_FIELD, ReadOptions
from mtsig_tui.phrases import field_called

SAVED_INDEX = re.compile(r"unnamed: \d+|__index_level_\d+__|")  # As pandas calls it.
_ENTRY_NUMBER = re.compile(
    r"uid|item|(?:sample|item|seg|segment|sent|sentence|example|line|row|entry|utt|instance)"
    r"[\W_]?(?:id|uid|no|nr|num|number|idx|index)"
)
_FEWEST_FOR_A_KEY = 6


def mend_guesses(sheet: Sheet, roles: Roles, options: ReadOptions) -> None:
    """Correct `roles` in place from the cells, since column names miss roles and may mislead."""
    given = {role for role, _ in options.columns}
    if (
        "source" in roles
        and "source" not in given
        and _holds_labels(sheet.columns[roles["source"][0]], sheet, roles)
    ):
        del roles["source"]
    post_edit_columns = [sheet.columns[name] for name in roles.get("post_edit", ())]
    if "post_edit" not in given and not all(map(_holds_text, post_edit_columns)):
        del roles["post_edit"]
    if "terms" not in given and _holds_terms(sheet.columns.get("terms", ())):
        roles["terms"] = ["terms"]
    _add_fallbacks(sheet, roles)
    if options.can_score_text and "output" not in roles:
        text_column = _only_text_column(sheet, roles)
        if text_column and text_column not in options.asked_fields:
            roles["output"] = [text_column]
    if "id" not in given:
        _replace_a_row_counter(sheet, roles)
    for role, name in options.columns:
        if name == NO_FIELD:
            roles.pop(role, None)


def _holds_labels(cells: Collection[object], sheet: Sheet, roles: Roles) -> bool:
    """Return whether the cells are labels, such as corpus names, and not source texts.

    Labels are single words, and there are far fewer of them than of distinct references.
    """
    labels = set(map(str, cells))
    references = sheet.columns[roles["reference"][0]] if "reference" in roles else ()
    is_few = 3 * len(labels) <= len(set(map(str, references)))
    return is_few and all(label.isascii() and " " not in label.strip() for label in labels)


def _replace_a_row_counter(sheet: Sheet, roles: Roles) -> None:
    """Replace or remove the `id` role if its column only numbers the rows of a long table.

    An id that never repeats cannot pair one system's rows with another's.
    """
    if "id" not in roles or len(roles.get("system", ())) != 1:
        return
    systems = sheet.columns[roles["system"][0]]
    if len(set(map(str, systems))) < 2 or not _is_unique(sheet.columns[roles["id"][0]]):
        return

    def comes_again(cells: Collection[object]) -> bool:
        return len(set(map(str, cells))) <= 0.6 * len(cells)

    for name, cells in sheet.columns.items():
        is_an_id = _ENTRY_NUMBER.search(name) and name not in chain(*roles.values())
        if is_an_id and comes_again(cells) and _is_unique(list(zip(cells, systems, strict=True))):
            roles["id"] = [name]
            return
    texts = roles.get("source") or roles.get("reference")
    if texts and comes_again(sheet.columns[texts[0]]):
        del roles["id"]


def _only_text_column(sheet: Sheet, roles: Roles) -> str | None:
    """Return the only column that has no role and is not bookkeeping, if it holds sentences."""
    taken = {*chain(*roles.values()), *RESERVED_NAMES}
    free = [
        name
        for name in sheet.columns
        if not (name in taken or values.is_bookkeeping(name) or SAVED_INDEX.fullmatch(name))
    ]
    if len(free) != 1:
        return None
    cells = sheet.columns[free[0]]
    if not _holds_text(cells):
        return None
    is_mostly_distinct = 2 * len(set(map(str, cells))) > len(cells)
    return free[0] if is_mostly_distinct else None


def _add_fallbacks(sheet: Sheet, roles: dict[str, list[str]]) -> None:
    """Fill the missing roles in `roles` from columns with ambiguous names, such as `target`."""

    def texts(role: str) -> list[str]:
        names = _free_fallbacks(role, sheet, roles)
        return [name for name in names if _holds_text(sheet.columns[name])]

    # `target` is the output if the table has a reference or a system, and otherwise the reference.
    has_other_side = "reference" in roles or "system" in roles
    outputs = [
        name for name in texts("output") if has_other_side or name not in FALLBACKS["reference"]
    ]
    if "output" not in roles and outputs:
        roles["output"] = outputs[:1]
    if "reference" not in roles:
        references = texts("reference")
        if references:
            roles["reference"] = references[:1]
    if "document" not in roles:
        for name in _free_fallbacks("document", sheet, roles):
            if not (is_nested(sheet.columns[name]) or _is_unique(sheet.columns[name])):
                roles.setdefault("document", [name])
    if "id" not in roles:
        id_column = _likely_id_column(sheet, roles)
        if id_column is not None:
            roles["id"] = [id_column]


def _free_fallbacks(role: str, sheet: Sheet, roles: Roles) -> list[str]:
    """Return the columns that have one of the role's fallback names, and no role yet."""
    taken = set(chain(*roles.values()))
    found = (field_called(name, sheet.columns) for name in FALLBACKS[role])
    return [name for name in dict.fromkeys(found) if name and name not in taken]


def _likely_id_column(sheet: Sheet, roles: Roles) -> str | None:
    """Return a column without a role that can be the id, by its name or else by its numbers."""
    # Several people may rate one entry, so ids may repeat in a table of raters or winners.
    is_rated = "winner" in roles or any(map(RATER.fullmatch, sheet.columns))
    is_long = is_rated or any(role in roles for role in COORDINATES)
    for name in _free_fallbacks("id", sheet, roles):
        if is_long or _is_unique(sheet.columns[name]):
            return name
    free = [name for name in sheet.columns if name not in chain(*roles.values())]
    coordinates = [sheet.columns[name] for role in COORDINATES for name in roles.get(role, ())]
    for name in filter(_ENTRY_NUMBER.fullmatch, free):
        if is_rated or _is_unique(list(zip(sheet.columns[name], *coordinates, strict=True))):
            return name
    has_other_data = len(free) > 1 or "output" in roles
    if not has_other_data:
        return None
    systems = sheet.columns[roles["system"][0]] if len(roles.get("system", ())) == 1 else ()
    for name in free:
        if _numbers_the_rows(name, sheet.columns[name], systems):
            return name
    return None


def _holds_text(cells: Collection[object]) -> bool:
    sample = [cell for cell in islice(cells, 50) if cell not in (None, "")]
    return not is_nested(sample) and any(
        isinstance(cell, list) or (isinstance(cell, str) and not is_number(cell)) for cell in sample
    )


def _holds_terms(cells: Collection[object]) -> bool:
    """Return whether the cells hold terms as JSON. Terms in other forms need `--column`."""
    with suppress(InputError):
        is_json = any(str(cell).startswith(("{", "[")) for cell in cells)
        return is_json and any(list(map(as_terms, cells)))
    return False


def _is_unique(cells: Collection[object]) -> bool:
    return len(set(map(str, cells))) == len(cells)


def _numbers_the_rows(name: str, cells: Collection[object], systems: Collection[object]) -> bool:
    """Return whether a column numbers the rows, or each system's rows, and so can be the id."""
    if len(cells) < _FEWEST_FOR_A_KEY:
        return False
    if not all(re.fullmatch("[0-9]{1,8}", str(cell)) for cell in cells):
        return False
    numbers = [int(str(cell)) for cell in cells]
    ordered = sorted(numbers)
    if SAVED_INDEX.fullmatch(name):  # A sorted index adds nothing to the rows' positions.
        return numbers != ordered and _is_unique(cells)
    distinct = len(set(numbers))
    n_rows = len(set(zip(map(str, systems), numbers, strict=True))) if systems else distinct
    is_count = ordered[0] in (0, 1) and ordered[-1] - ordered[0] + 1 == distinct
    return is_count and n_rows == len(cells) and distinct >= _FEWEST_FOR_A_KEY
