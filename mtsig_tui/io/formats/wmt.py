"""WMT's formats: SGML, XML, and WMT25's JSON lines."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from html import unescape
from itertools import chain
from typing import TYPE_CHECKING

from mtsig_tui.data.model import JsonObject
from mtsig_tui.data.values import (
    as_id,
    as_label,
    as_object,
    as_score,
    as_text,
    convert_column,
    member,
)
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.io.content import PLAIN_TEXT_HINT, Content, parse_xml
from mtsig_tui.io.rows import EntryRow, Rows, grouped_rows, keyed
from mtsig_tui.io.tables.entries import STANDARD_NAMES
from mtsig_tui.phrases import quoted
from mtsig_tui.records import replace

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Spot = tuple[str, str]  # A document's id, and the id of a segment in it.


class MarkedUpTexts:
    """The sources, references and outputs that have been collected from an XML or SGML file."""

    def __init__(self) -> None:
        # By language pair, side (src, ref or hyp) and translator or system.
        self._sides: dict[tuple[str, str, str], dict[Spot, str]] = defaultdict(dict)
        self._domains: dict[str, str] = {}

    def add(self, pair: str, side: str, who: str, place: Spot, text: str, domain: str) -> None:
        texts = self._sides[pair, side, who]
        if place in texts:
            raise InputError(f"{who or side} has the segment {quoted(':'.join(place))} twice")
        texts[place] = text
        self._domains[place[0]] = domain

    def runs(self, default_name: str) -> list[Rows]:
        """Return a `Rows` for each system, followed by some that have references but no outputs.

        The key `ref` picks all the references, and `refNAME` picks one translator's.
        """
        pairs = dict.fromkeys(pair for pair, _, _ in self._sides)
        runs: dict[str | None, Rows] = {}
        for pair in pairs:
            sources = dict(chain(*(texts.items() for texts in self._of(pair, "src").values())))
            references = self._of(pair, "ref")
            outputs = self._of(pair, "hyp")
            suffix = f"::{pair}" if len(pairs) > 1 else ""
            for system, texts in outputs.items():
                segments = self._segments(texts, texts, sources, references.values())
                runs[system + suffix or None] = Rows.of_entries(
                    system or default_name, segments, pair
                )
            if not outputs or references:
                places = dict.fromkeys(chain(*references.values())) or sources
                choices = {
                    "": [*references.values()],
                    **{who: [t] for who, t in references.items()},
                }
                for who, chosen in choices.items():
                    segments = self._segments(places, {}, sources, chosen)
                    runs.setdefault(
                        f"ref{who}{suffix}", Rows.of_entries(who or "ref", segments, pair)
                    )
        if not runs:
            raise InputError("the file has no segments. Check that it is complete")
        return [replace(rows, key=key) for key, rows in runs.items()]

    def _of(self, pair: str, side: str) -> dict[str, dict[Spot, str]]:
        return {key[2]: texts for key, texts in self._sides.items() if key[:2] == (pair, side)}

    def _segments(
        self,
        places: Iterable[Spot],
        outputs: Mapping[Spot, str],
        sources: Mapping[Spot, str],
        references: Collection[Mapping[Spot, str]],
    ) -> list[EntryRow]:
        return [
            EntryRow(
                ":".join(place),
                outputs.get(place),
                tuple(texts.get(place, "") for texts in references),
                sources.get(place, ""),
                document=place[0],
                domain=self._domains[place[0]],
            )
            for place in places
        ]


# WMT's XML, from 2021: documents that hold a source, references and systems' outputs.

_OPENS_LIKE_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE|dataset\b)")


def is_wmt_xml(content: Content) -> bool:
    return bool(_OPENS_LIKE_XML.match(content.text))


def read_wmt_xml(content: Content) -> list[Rows]:
    root = parse_xml(content)
    if root.tag != "dataset":
        raise NotARunError("this is XML, but not WMT's, whose root is <dataset>; ", PLAIN_TEXT_HINT)
    # A test suite's documents are left out unless they have a reference.
    documents = [
        document
        for document in root.iter("doc")
        if not document.get("testsuite") or document.find("ref") is not None
    ]
    sides = [side for document in documents for side in document]
    pairs = {
        _pair(document, side) for document in documents for side in document if side.tag != "src"
    }
    texts = MarkedUpTexts()
    for document in documents:
        name = document.get("id", "")
        for side in document:
            who = side.get("system" if side.tag == "hyp" else "translator", "")
            for pair in [_pair(document, side)] if side.tag != "src" else pairs or [""]:
                for segment in side.iter("seg"):
                    text = "".join(segment.itertext())
                    texts.add(
                        pair,
                        side.tag,
                        who,
                        (name, segment.get("id", "")),
                        text,
                        document.get("domain", ""),
                    )
    if not sides:
        raise InputError("the file has no documents. Check that it is complete")
    return texts.runs(content.stem)


def _pair(document: "Element", side: "Element") -> str:
    languages = (
        each.get("lang") or each.get("language")
        for each in (document.find("src"), side)
        if each is not None
    )
    return "-".join(filter(None, languages))


# The SGML of NIST and of WMT until 2020. It is seldom well-formed, so it is read tag by tag.

_SIDES = {"srcset": "src", "refset": "ref", "tstset": "hyp"}
_OPENS = re.compile(r"\s*(?:<[?!][^>]*>\s*|<mteval>\s*)*<(?:src|ref|tst)set\b", re.IGNORECASE)
_TAG = re.compile(r"<(srcset|refset|tstset|doc|seg)\b([^>]*)>", re.IGNORECASE)
_END = re.compile(r"</seg\s*>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos);")
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>/]+))""")


def is_wmt_sgml(content: Content) -> bool:
    return bool(_OPENS.match(content.text))


def read_wmt_sgml(content: Content) -> list[Rows]:
    text = content.text
    texts = MarkedUpTexts()
    position = 0
    side = ""
    whole = dict[str, str]()
    document = dict[str, str]()
    while tag := _TAG.search(text, position):
        name = tag[1].lower()
        position = tag.end()
        attributes = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(tag[2])}
        if name in _SIDES:
            side = _SIDES[name]
            whole = attributes
        elif name == "doc":
            document = {**whole, **attributes}
        else:
            place = (document.get("docid", ""), attributes.get("id", ""))
            segment = ""
            if not tag[2].endswith("/"):
                end = _END.search(text, position)
                if end:
                    segment = text[position : end.start()]
                    position = end.end()
                else:
                    segment = "<seg "
                    position = len(text)
            if "<seg " in segment:
                raise InputError(f"segment {quoted(':'.join(place))} is never closed")
            who = document.get("refid") or document.get("sysid", "")
            segment = _ENTITY.sub(lambda entity: unescape(entity[0]), segment).strip()
            pair = "-".join(filter(None, [whole.get("srclang"), whole.get("trglang")]))
            texts.add(
                pair if "any" not in pair else "",
                side,
                who,
                place,
                segment,
                document.get("genre", ""),
            )
    return texts.runs(content.stem)


# WMT25's outputs: a row a document, whose paragraphs are the entries.

SEPARATOR = "_#_"


def is_wmt25(content: Content) -> bool:
    row = content.first_row
    return "hypothesis" in row and str(row.get("doc_id")).count(SEPARATOR) >= 2


def read_wmt25(content: Content) -> list[Rows]:
    by_pair = grouped_rows(content, _paragraphs)
    return keyed(
        {pair: Rows.of_entries(content.stem, segments, pair) for pair, segments in by_pair.items()}
    )


def _paragraphs(row: JsonObject) -> tuple[str, list[EntryRow]]:
    parts = member(row, "doc_id", as_text).split(SEPARATOR, 2)
    if len(parts) < 3:
        raise InputError(f"'doc_id' must be PAIR{SEPARATOR}DOMAIN{SEPARATOR}NAME")
    pair, domain, document = parts
    error = ""
    if row.get("paragraphs_match") is False:
        error = (
            "the translation has a different number of paragraphs than the source. Keep the "
            "source's blank lines between paragraphs"
        )
    return pair, [
        EntryRow(f"{document}:{number}", text, document=document, domain=domain, error=error)
        for number, text in enumerate(member(row, "hypothesis", as_text).split("\n\n"), start=1)
    ]


# WMT25's automatic scores: a row a document, with each metric's score for each paragraph.


def is_wmt25_scores(content: Content) -> bool:
    return {"language_pair", "document_id", "metric_scores"} <= content.first_row.keys()


def read_wmt25_scores(content: Content) -> list[Rows]:
    by_pair = grouped_rows(content, _rated_paragraphs)
    spellings = {name.lower(): name for name in content.first_row["metric_scores"]}
    parts = {}
    for pair, segments in by_pair.items():
        rows = Rows.of_entries(content.stem, segments, pair).about(is_score_file=True)
        rows = rows.with_scores(lambda name, c: c._replace(spelling=spellings.get(name, "")))
        parts[pair] = rows.scored("higher")  # MetricX is stored negated.
    return keyed(parts)


def _rated_paragraphs(row: JsonObject) -> tuple[str, list[EntryRow]]:
    document = member(row, "document_id", as_id).split(SEPARATOR, 2)[-1]
    domain = member(row, "domain", as_label)
    scores = {
        name.lower(): convert_column(
            name, values if isinstance(values, list) else [values], as_score, "paragraph"
        )
        for name, values in member(row, "metric_scores", as_object).items()
    }
    return member(row, "language_pair", as_id), [
        EntryRow(
            f"{document}:{number + 1}",
            document=document,
            domain=domain,
            scores={
                STANDARD_NAMES.get(name, name): values[number]
                for name, values in scores.items()
                if number < len(values)
            },
        )
        for number in range(max(map(len, scores.values()), default=0))
    ]
