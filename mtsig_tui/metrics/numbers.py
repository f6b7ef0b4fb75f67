"""Checking that a translation keeps the source's numbers, however it writes them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise

from mtsig_tui.metrics.markup import without_markup

_LARGEST_SPELLED_OUT = 12
_SEPARATOR = "[.,'’ \u00a0\u2009\u202f\u066b\u066c]"
_NUMBER = re.compile(
    rf"(?P<whole>\d{{1,3}}(?:{_SEPARATOR}\d{{3}}(?!\d))+|\d+)(?:[.,\u066b](?P<fraction>\d{{1,2}})(?![.,]?\d|\.,))?"
)
_DIGIT = re.compile(r"\d")
_DIGIT_GROUPS = re.compile(rf"\d+(?:(?:{_SEPARATOR}|[,.:] ?)\d+){{0,8}}")
_BEFORE_A_WORD = re.compile(r"\s?[^\W\d]")
_HAN_NUMBER = re.compile(r"(?:\d+(?:\.\d+)?|[〇零一二两兩三四五六七八九十百千万萬亿億천만억])+")
_ROMAN_NUMBER = re.compile(r"\b[XLC][IVXLC]{1,7}(?![A-Z])")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
_HAN_VALUES = {"两": 2, "兩": 2, "천": 10**3, "만": 10**4, "억": 10**8}
# Translators rightly convert these units, and say "all day" and "all year" without the numbers.
_MAY_CHANGE = re.compile(
    r"(?i)(?<![\d.,])[\d.,]+[ -]?"
    r"(?:mph|(?:nautical )?miles?|feet|foot|ft|inch(?:es)?|lbs?|yards?|°F)\b"
    r"|\b24(?:/7| hours a day)|\b365 days a year"
)
_LONGEST = 24  # The most digits that are read of a number. A longer run of digits is an id.


def required_numbers(source: str, references: Sequence[str]) -> dict[Decimal, str]:
    """Return the numbers above 12 that the source and a reference share, each with its spelling.

    With only a source, all of its numbers are required. With only references, the numbers that all
    of them have are required.
    """
    first, *others = [text for text in (source, *references) if text] or [""]
    if not _DIGIT.search(first):
        return {}
    numbers = _numbers_in(_MAY_CHANGE.sub(" ", first) if source else first)
    if not (numbers and others):
        return numbers
    numbers_of_others = [_numbers_in(text) for text in others]
    any_or_all = any if source else all

    def is_kept(number: Decimal) -> bool:
        return any_or_all(number in found for found in numbers_of_others)

    return {number: spelling for number, spelling in numbers.items() if is_kept(number)}


def missing_number(output: str, required: dict[Decimal, str]) -> str:
    """Return the first required number that the output lacks, or "" if it has them all."""
    if not required:
        return ""
    readings = set(_readings(output))
    return next((text for n, text in required.items() if not _is_among(n, readings)), "")


def _numbers_in(text: str) -> dict[Decimal, str]:
    numbers = {}
    for found in _NUMBER.finditer(without_markup(text)):
        whole = re.sub(r"\D", "", found["whole"])[:_LONGEST]
        value = Decimal(f"{whole}.{found['fraction'] or 0}")
        if value > _LARGEST_SPELLED_OUT:
            numbers[value] = found[0]
    return numbers


def _is_among(number: Decimal, readings: set[Decimal]) -> bool:
    """Return whether the number is in `readings`, where 80 and 1980 count as the same decade."""
    if number in readings:
        return True
    if number < 100:
        return not readings.isdisjoint([1900 + number, 2000 + number])
    is_a_decade = 1900 <= number < 2100 and number % 10 == 0
    return is_a_decade and number % 100 in readings


def _readings(text: str) -> Iterator[Decimal]:
    """Yield every value that the text's numerals could mean."""
    text = unicodedata.normalize("NFKC", text)  # Superscripts become digits.
    yield from map(_roman_value, _ROMAN_NUMBER.findall(text))
    for found in _DIGIT_GROUPS.finditer(text):
        groups = [group[:_LONGEST] for group in re.findall(r"\d+", found[0])]
        values = []
        for start in range(len(groups)):
            for stop in range(start + 1, len(groups) + 1):
                values.append(Decimal("".join(groups[start:stop])))
                values.append(Decimal(f"{''.join(groups[start : stop - 1])}.{groups[stop - 1]}"))
        yield from values
        if _BEFORE_A_WORD.match(text, found.end()):  # The word may be "thousand" or "million".
            yield from (value * 1000**power for value in values for power in (1, 2, 3))
    for numeral in _HAN_NUMBER.findall(text):
        value = _han_value(numeral[:_LONGEST])
        # "2.5 million" is written as 250 times ten thousand.
        yield from (value / 1000**power for power in (0, 1, 2, 3))


def _han_value(numeral: str) -> Decimal:
    """Return the value of a Chinese, Japanese or Korean numeral, which may have digits in it."""
    total = group = digits = Decimal(0)
    for part in re.findall(r"\d+(?:\.\d+)?|[^.]", numeral):
        if part[0].isdecimal():
            digits = Decimal(part)
            continue
        value = _HAN_VALUES.get(part) or int(unicodedata.numeric(part))
        if value < 10:
            digits = 10 * digits + value
        elif value < 10**4:
            group += (digits or 1) * value
            digits = Decimal(0)
        else:
            total += ((group + digits) or 1) * value
            group = digits = Decimal(0)
    return total + group + digits


def _roman_value(numeral: str) -> Decimal:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    subtracted = sum(value for value, following in pairwise(values) if value < following)
    return Decimal(sum(values) - 2 * subtracted)
