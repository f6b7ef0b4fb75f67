"""Checks and conversions of single values, and tests of column names, shared by the readers."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TypeVar

from mtsig_tui import limits
from mtsig_tui.data.model import JsonObject, Texts, present
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted

_T = TypeVar("_T")
_BOOKKEEPING = re.compile(
    r"(?:annotator|rater|worker|judge|user|evaluator)(?:[ _]?(?:no|nr|num|number))?"
    r"|[\w ]*[ _](?:id|idx|index)|idx|index|segid|line|row|key|no|nr|#"
    r"|seed|epoch|step|batch|fold|year|temperature|beam|(?:n|num)_\w+|\w*fewshot\w*"
    r"|(?:src|source|ref|reference)_(?:len|length)|timestamp|(?:start|end)_time|paragraphs_match"
)


def convert_column(
    name: str, values: Iterable[object], convert: Callable[[object], _T], row: str = "entry"
) -> tuple[_T, ...]:
    """Convert every value. If one fails, raise an `InputError` that names its row and column."""
    return tuple(converted(name, values, convert, row))


def converted(
    name: str, values: Iterable[object], convert: Callable[[object], _T], row: str = "entry"
) -> Iterator[_T]:
    for number, value in enumerate(values, start=1):
        try:
            yield convert(value)
        except InputError as error:
            raise InputError(f"{row} {number}: {quoted(name)} {error}") from None


def wrong_type(value: object, expected: str) -> InputError:
    return InputError(f"must be {expected}, not {quoted(value)}")


def as_text(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise wrong_type(value, "text")
    return value


def as_references(value: object) -> Texts:
    texts = value if isinstance(value, list) else [value]
    return present([as_text(text) for text in texts])


def as_label(value: object) -> str:
    """Return a category, such as a domain or a difficulty, as text. A number becomes text too."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return str(value) if isinstance(value, int) else as_text(value).strip()


def as_id(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise wrong_type(value, "text or an integer")
    if isinstance(value, float) and not value.is_integer():
        raise wrong_type(value, "text or an integer")
    if not (text := as_label(value)):
        raise InputError("is missing")
    return text


def as_error(value: object) -> str:
    if isinstance(value, bool):
        return "error" if value else ""
    return as_text(value).strip()


def as_boolean(value: object) -> bool | None:
    if value is None:
        return None
    if value not in (True, False):
        raise wrong_type(value, "true or false")
    return bool(value)


def as_score(value: object) -> float:
    """Return the value as a float, or NaN if it is None or not finite."""
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return math.nan
    if not isinstance(value, int | float):
        raise wrong_type(value, "a number")
    if abs(value) > limits.MAX_SCORE:
        raise InputError(f"is over the limit of {limits.MAX_SCORE:g}")
    return float(value)


def as_object(value: object) -> JsonObject:
    if value is None:
        return {}
    if not isinstance(value, dict | Mapping):
        raise wrong_type(value, "an object")
    return value


def member(parent: JsonObject, key: str, convert: Callable[[object], _T]) -> _T:
    try:
        return convert(parent.get(key))
    except InputError as error:
        raise InputError(f"{quoted(key)} {error}") from None


@lru_cache(maxsize=1)  # The runs of a test set come together, and so share one tuple.
def line_numbers(count: int) -> Texts:
    """Return the ids "1", "2" and so on, for entries that have no ids of their own."""
    return tuple(map(str, range(1, count + 1)))


def is_bookkeeping(name: str) -> bool:
    """Whether a numeric column of this name is about the evaluation, not about the output."""
    return bool(_BOOKKEEPING.fullmatch(name))


def as_json_value(cell: object) -> object:
    """Return the cell as a JSON value. Dates, decimals and the like become text, as in CSV."""
    if isinstance(cell, list | tuple):
        return list(map(as_json_value, cell))
    if isinstance(cell, dict):
        return {key: as_json_value(item) for key, item in cell.items()}
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return cell if isinstance(cell, str | int | float | None) else str(cell)


_WELL_KNOWN_SCORE = re.compile(
    r"(?:.*[\W_])?(?:\w*scores?|scr|x?comet\w*|\w*kiwi|metricx\w*|bleurt|(?:sp|sacre)?bleu|chrf\w*\+*|"
    r"h?ter|wer|cer|meteor|rouge\w*|gemba|mqm|esa|da|sqm|human|preference|rating|adequacy|fluency|"
    r"quality|penalty|accuracy|acc|f1|exact_match)(?:[\W_].*|[0-9]*)"
)
_COUNT = re.compile(
    r"(?:.*[\W_])?(?:n|count|tokens?|words|chars|len|length|turns|time|timestamp|duration|latency|"
    r"cost|usd|price|seconds|ms|idx|index|(?:\w*(?:seg|sent|doc|hit|worker|user|item|row|line))?id)|"
    r"(?:.*\.)?(?:n|num|number|count)[\W_].+"
)


def is_well_known_score(name: str) -> bool:
    """Whether a column of this name can be assumed to measure translation quality."""
    is_about_a_score = is_count(name) or is_bookkeeping(name)
    return bool(_WELL_KNOWN_SCORE.fullmatch(name.lower())) and not is_about_a_score


def is_count(name: str) -> bool:
    return bool(_COUNT.fullmatch(name.lower())) or is_a_spread(name)


def is_a_spread(name: str) -> bool:
    """Whether a column of this name holds a standard deviation or a standard error."""
    return bool(re.fullmatch(r"(?:.*[\W_])?(?:std|stdev|stddev|sd|stderr)", name.lower()))


def counts_entries(name: str) -> bool:
    """Whether a column of this name holds the number of sentences that its row covers."""
    nouns = "sent(?:ence)?s|seg(?:ment)?s|lines|examples|entries"
    return bool(re.fullmatch(rf"(?:(?:n|num|number_of|#)[\W_]?)?(?:{nouns})", name.lower()))


def values_of(field: str, cells: Iterable[str]) -> set[str]:
    """Return a field's distinct values, without the domain of WMT's single `canary` line."""
    counts = Counter(cells)
    is_a_marker = field == "domain" and counts["canary"] == 1
    return set(counts) - {"canary"} if is_a_marker else set(counts)


def as_field(cell: object) -> str:
    """Return the cell as the text of a field.

    A list or a dict is kept as JSON, so that it can be restored for a user's metric function.
    """
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else str(cell)
