"""Pearmut's logs of people's ratings, and the download from its dashboard."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from mtsig_tui.data.model import JsonObject

_RESET = "__RESET__"
_NOT_DATA = re.compile("(?:welcome|random|goodbye)_")  # Tutorials, checks and questionnaires.


def is_pearmut(first_row: JsonObject) -> bool:
    """Whether this is a line of a log, or a download with each campaign's lines."""
    if _is_a_line(first_row):
        return True
    campaigns = list(first_row.values())
    return all(isinstance(lines, list) for lines in campaigns) and any(
        lines and _is_a_line(lines[0]) for lines in campaigns
    )


def pearmut_rows(lines: Iterable[Any]) -> Iterator[JsonObject]:
    """A row for each rater's last rating of each output. A campaign is a test set."""
    log = list(lines)
    if _is_a_line(log[0]):
        yield from _ratings_in(log)
        return
    for campaign, its_lines in log[0].items():
        yield from ({**row, "campaign": campaign} for row in _ratings_in(its_lines))


def _is_a_line(row: object) -> bool:
    if not (isinstance(row, dict) and row.keys() >= {"user_id", "annotation"}):
        return False
    return "item_i" in row or row["annotation"] == _RESET


def _ratings_in(lines: Iterable[JsonObject]) -> Iterator[JsonObject]:
    # A rater may get one page again with other systems, so a later page replaces no earlier one.
    by_rater: dict[object, dict[object, JsonObject]] = {}
    for line in lines:
        if line.get("annotation") == _RESET:
            by_rater.pop(line["user_id"], None)
        elif "item" in line and not _NOT_DATA.match(str(line["item_i"])):
            latest = by_rater.setdefault(line["user_id"], {})
            latest.update(((row["id"], row["system"]), row) for row in _ratings_on(line))
    documents: dict[object, object] = {}
    for latest in by_rater.values():
        for row in latest.values():
            yield {**row, "document": documents.setdefault(row["id"], row["document"])}


def _ratings_on(page: JsonObject) -> Iterator[JsonObject]:
    ids = list(_segment_ids(page["item"]))
    for segment_id, item, ratings in zip(ids, page["item"], page["annotation"], strict=False):
        # A form's answers are texts or numbers. An item with a validation checks the rater.
        if not isinstance(ratings, dict) or item.get("validation"):
            continue
        for system, rating in ratings.items():
            score = _score_of(rating)
            if score is not None and system in item["tgt"]:
                yield {
                    "id": segment_id,
                    "document": ids[0],  # A page is a document.
                    "src": item.get("src"),
                    "ref": item.get("ref"),
                    "system": system,
                    "tgt": item["tgt"][system],
                    "user_id": page["user_id"],
                    "human": score,
                    **(rating.get("sliders") or {}),
                }


def _segment_ids(items: Iterable[JsonObject]) -> Iterator[object]:
    """A segment without an id is known by its source, and by how often its page has had that."""
    seen = Counter[object]()
    for item in items:
        source = item.get("src")
        seen[source] += 1
        yield item.get("item_id", source if seen[source] == 1 else f"{source} #{seen[source]}")


def _score_of(rating: JsonObject) -> object:
    """The score or, as on Pearmut's own results page, the mean of the sliders."""
    sliders = [value for value in (rating.get("sliders") or {}).values() if value is not None]
    if rating.get("score") is None and sliders:
        return fmean(sliders)
    return rating.get("score")
