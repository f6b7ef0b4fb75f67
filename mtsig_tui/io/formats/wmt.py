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

SegmentPlace = tuple[str, str]  # A document's id, and the id of a segment in it.


class MarkedUpTexts:
    """The sources, references and outputs that have been collected from an XML or SGML file."""

    def __init__(self) -> None:
        # By language pair, side (src, ref or hyp) and translator or system.
        self._sides: dict[tuple[str, str, str], dict[SegmentPlace, str]] = defaultdict(dict)
        self._domains: dict[str, str] = {}

    def add(
        self, pair: str, side: str, author: str, place: SegmentPlace, text: str, domain: str
    ) -> None:
        texts = self._sides[pair, side, author]
        if place in texts:
            raise InputError(f"{author or side} has the segment {quoted(':'.join(place))} twice")
        texts[place] = text
        self._domains[place[0]] = domain

    def runs(self, default_name: str) -> list[Rows]:
        """Return a `Rows` for each system, followed by some that have references but no outputs.

        The key `ref` picks all the references, and `refNAME` picks one translator's.
        """
        pairs = dict.fromkeys(pair for pair, _, _ in self._sides)
        runs: dict[str | None, Rows] = {}
        for pair in pairs:
            sources: dict[SegmentPlace, str] = {}
            for texts in self._texts_by_author(pair, "src").values():
                sources.update(texts)
            references = self._texts_by_author(pair, "ref")
            outputs = self._texts_by_author(pair, "hyp")
            suffix = f"::{pair}" if len(pairs) > 1 else ""
            for system, texts in outputs.items():
                segments = self._segments(texts, texts, sources, references.values())
                runs[system + suffix or None] = Rows.of_entries(
                    system or default_name, segments, pair
                )
            if not outputs or references:
                places = dict.fromkeys(chain(*references.values())) or sources
                choices = {"": list(references.values())}
                for author, texts in references.items():
                    choices[author] = [texts]
                for author, chosen in choices.items():
                    segments = self._segments(places, {}, sources, chosen)
                    runs.setdefault(
                        f"ref{author}{suffix}", Rows.of_entries(author or "ref", segments, pair)
                    )
        if not runs:
            raise InputError("the file has no segments. Check that it is complete")
        return [replace(rows, key=key) for key, rows in runs.items()]

    def _texts_by_author(self, pair: str, side: str) -> dict[str, dict[SegmentPlace, str]]:
        return {key[2]: texts for key, texts in self._sides.items() if key[:2] == (pair, side)}

    def _segments(
        self,
        places: Iterable[SegmentPlace],
        outputs: Mapping[SegmentPlace, str],
        sources: Mapping[SegmentPlace, str],
        references: Collection[Mapping[SegmentPlace, str]],
    ) -> list[EntryRow]:
        segments = []
        for place in places:
            document = place[0]
            segment = EntryRow(
                ":".join(place),
                outputs.get(place),
                tuple(texts.get(place, "") for texts in references),
                sources.get(place, ""),
                document=document,
                domain=self._domains[document],
            )
            segments.append(segment)
        return segments


# WMT's XML, from 2021: documents that hold a source, references and systems' outputs.

_OPENS_LIKE_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE|dataset\b)")


def is_wmt_xml(content: Content) -> bool:
    return bool(_OPENS_LIKE_XML.match(content.text))


def read_wmt_xml(content: Content) -> list[Rows]:
    root = parse_xml(content)
    if root.tag != "dataset":
        raise NotARunError(
            "mtsig reads XML only as XLIFF, as TMX, or in WMT's format, whose root is <dataset>. "
            "Save the translations as a table or as text; or, ",
            PLAIN_TEXT_HINT,
        )
    # A test suite's documents are left out unless they have a reference.
    documents = [
        document
        for document in root.iter("doc")
        if not document.get("testsuite") or document.find("ref") is not None
    ]
    sides = [side for document in documents for side in document]
    pairs = dict.fromkeys(
        _pair(document, side) for document in documents for side in document if side.tag != "src"
    )
    texts = MarkedUpTexts()
    for document in documents:
        name, domain = document.get("id", ""), document.get("domain", "")
        for side in document:
            author = side.get("system" if side.tag == "hyp" else "translator", "")
            side_pairs = [_pair(document, side)]
            if side.tag == "src":  # A source belongs to every language pair.
                side_pairs = list(pairs) or [""]
            for pair in side_pairs:
                for segment in side.iter("seg"):
                    place = (name, segment.get("id", ""))
                    texts.add(pair, side.tag, author, place, "".join(segment.itertext()), domain)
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
    set_attributes = dict[str, str]()
    document = dict[str, str]()
    while tag := _TAG.search(text, position):
        name = tag[1].lower()
        position = tag.end()
        attributes = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(tag[2])}
        if name in _SIDES:
            side = _SIDES[name]
            set_attributes = attributes
        elif name == "doc":
            document = {**set_attributes, **attributes}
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
            author = document.get("refid") or document.get("sysid", "")
            segment = _ENTITY.sub(lambda entity: unescape(entity[0]), segment).strip()
            languages = [set_attributes.get("srclang"), set_attributes.get("trglang")]
            pair = "-".join(filter(None, languages))
            if "any" in pair:
                pair = ""
            texts.add(pair, side, author, place, segment, document.get("genre", ""))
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
        rows = rows.with_scores(
            lambda name, column: column._replace(spelling=spellings.get(name, ""))
        )
        parts[pair] = rows.scored("higher")  # MetricX is stored negated.
    return keyed(parts)


def _rated_paragraphs(row: JsonObject) -> tuple[str, list[EntryRow]]:
    document = member(row, "document_id", as_id).split(SEPARATOR, 2)[-1]
    domain = member(row, "domain", as_label)
    by_metric = {}
    for name, value in member(row, "metric_scores", as_object).items():
        cells = value if isinstance(value, list) else [value]
        by_metric[name.lower()] = convert_column(name, cells, as_score, "paragraph")
    pair = member(row, "language_pair", as_id)
    n_paragraphs = max(map(len, by_metric.values()), default=0)
    paragraphs = []
    for number in range(n_paragraphs):
        scores = {
            STANDARD_NAMES.get(name, name): values[number]
            for name, values in by_metric.items()
            if number < len(values)
        }
        entry_id = f"{document}:{number + 1}"
        paragraphs.append(EntryRow(entry_id, document=document, domain=domain, scores=scores))
    return pair, paragraphs
