"""Pearmut's logs of people's ratings, and the download from its dashboard."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from mtsig_tui.data.model import JsonObject

_RESET = "__RESET__"
_NOT_DATA = re.compile("(?:welcome|random|goodbye)_")  # Tutorials, checks and questionnaires.


def is_pearmut(first_row: JsonObject) -> bool:
    """Return whether the row is a line of a Pearmut log, or a download of campaigns' logs."""
    if _is_a_line(first_row):
        return True
    campaigns = list(first_row.values())
    return all(isinstance(lines, list) for lines in campaigns) and any(
        lines and _is_a_line(lines[0]) for lines in campaigns
    )


def pearmut_rows(lines: Iterable[Any]) -> Iterator[JsonObject]:
    """Yield a row for each rater's last rating of each output. Each campaign is a test set."""
    log = list(lines)
    if _is_a_line(log[0]):
        yield from _ratings_in(log)
        return
    for campaign, campaign_lines in log[0].items():
        yield from ({**row, "campaign": campaign} for row in _ratings_in(campaign_lines))


def _is_a_line(row: object) -> bool:
    if not (isinstance(row, dict) and row.keys() >= {"user_id", "annotation"}):
        return False
    return "item_i" in row or row["annotation"] == _RESET


def _ratings_in(lines: Iterable[JsonObject]) -> Iterator[JsonObject]:
    pages = _pages_that_count(lines)
    # In a dynamic campaign, an attention check has an empty `validation` on a page whose systems
    # its rules do not name. So the checks are collected from all the pages first.
    checks = {_place(page, n) for page, n, item in _items_on(pages) if item.get("validation")}
    ids = _SegmentIds(pages)
    documents: dict[object, object] = {}
    # A rater may get one page again with other systems, so a later page replaces no earlier one.
    latest: dict[object, JsonObject] = {}
    for page in pages:
        page_ids = list(ids.on(page))
        for n, (item, ratings) in enumerate(zip(page["item"], page["annotation"], strict=False)):
            is_check = "validation" in item and _place(page, n) in checks
            if is_check or not isinstance(ratings, dict):  # A form's answers are texts or numbers.
                continue
            for row in _rows_of(item, ratings):
                latest[page["user_id"], page_ids[n], row["system"]] = {
                    "id": page_ids[n],
                    "document": documents.setdefault(
                        page_ids[n], page_ids[0]
                    ),  # One for each page.
                    "user_id": page["user_id"],
                    **row,
                }
    yield from latest.values()


def _pages_that_count(lines: Iterable[JsonObject]) -> list[JsonObject]:
    """Return the rated pages, without those before a rater's reset and those that are not data."""
    by_rater: dict[object, list[JsonObject]] = {}
    for line in lines:
        if line.get("annotation") == _RESET:
            by_rater.pop(line["user_id"], None)
        elif "item" in line and not _NOT_DATA.match(str(line["item_i"])):
            by_rater.setdefault(line["user_id"], []).append(line)
    return [page for pages in by_rater.values() for page in pages]


def _items_on(pages: Iterable[JsonObject]) -> Iterator[tuple[JsonObject, int, JsonObject]]:
    return ((page, n, item) for page in pages for n, item in enumerate(page["item"]))


def _place(page: JsonObject, position: int) -> object:
    return page["item_i"], position, page["item"][position].get("src")


def _rows_of(item: JsonObject, ratings: JsonObject) -> Iterator[JsonObject]:
    for system, rating in ratings.items():
        score = _score_of(rating)
        if score is not None and system in item["tgt"]:
            yield {
                "src": item.get("src"),
                "ref": item.get("ref"),
                "system": system,
                "tgt": item["tgt"][system],
                "human": score,
                **(rating.get("sliders") or {}),
            }


class _SegmentIds:
    """The ids of the segments in a log.

    A segment without an `item_id` is identified by its text, plus a number if other segments have
    the same text.
    """

    def __init__(self, pages: Iterable[JsonObject]) -> None:
        # Raters may get one segment on differently cut pages. It is two segments only if a system
        # has two outputs for it, or if one rater met the same system's output on both pages.
        self._in_several_documents: set[str] = set()
        self._numbers: defaultdict[str, dict[object, int]] = defaultdict(dict)
        outputs: dict[object, object] = {}
        met_on: dict[object, object] = {}
        for page in pages:
            texts = _texts_on(page)
            for text, item in zip(texts, page["item"], strict=True):
                if "item_id" in item or item.get("validation"):
                    continue
                for system, output in item.get("tgt", {}).items():
                    first_output = outputs.setdefault((text, system), output)
                    first_page = met_on.setdefault((text, system, page["user_id"]), texts)
                    if first_output != output or first_page != texts:
                        self._in_several_documents.add(text[0])

    def on(self, page: JsonObject) -> Iterator[object]:
        texts = _texts_on(page)
        for (text, count), item in zip(texts, page["item"], strict=True):
            number = count
            if text in self._in_several_documents:
                numbers = self._numbers[text]
                number = numbers.setdefault((texts, count), len(numbers) + 1)
            yield item.get("item_id", text if number == 1 else f"{text} #{number}")


def _texts_on(page: JsonObject) -> tuple[tuple[str, int], ...]:
    """Return each item's text, with a count of how often it has occurred on the page so far.

    The text is the source. Without a source it is the reference, or else the joined outputs.
    """
    seen = Counter[str]()
    texts = []
    for item in page["item"]:
        text = (
            item.get("src") or item.get("ref") or " | ".join(sorted(item.get("tgt", {}).values()))
        )
        seen[text] += 1
        texts.append((text, seen[text]))
    return tuple(texts)


def _score_of(rating: JsonObject) -> object:
    """Return a rating's score, or else the mean of its sliders, as Pearmut's results page does."""
    sliders = [value for value in (rating.get("sliders") or {}).values() if value is not None]
    if rating.get("score") is None and sliders:
        return fmean(sliders)
    return rating.get("score")
