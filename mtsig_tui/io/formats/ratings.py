"""People's ratings, as their campaigns publish them."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean, multimode

from mtsig_tui.data.model import JsonObject, Run, is_blank
from mtsig_tui.data.scores import ErrorSpan, Rating
from mtsig_tui.data.values import as_label, as_text
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.content import Content
from mtsig_tui.io.formats.delimited import read_sheet
from mtsig_tui.io.rows import EntryRow, Rows, in_order
from mtsig_tui.io.tables.numbers import number_in
from mtsig_tui.io.tables.sheet import HEADER_SEARCH_ROWS, Sheet
from mtsig_tui.phrases import listed, natural_order, quoted, require_known
from mtsig_tui.records import replace

# Google's MQM ratings: a row for each error that a rater marked.

_COLUMNS = ("system", "doc", "seg_id", "rater", "category", "severity")
# Google's name for each column, and the names that other campaigns use for it.
_OTHER_NAMES = {
    "system": ("mt", "sys", "engine", "model", "system_name", "mt_system"),
    "rater": ("annotator", "annotator_id", "rater_id", "evaluator", "reviewer"),
    "category": ("type", "categories"),
    "seg_id": ("segid", "segment_id", "segment", "id", "sent_id"),
    "doc": ("document", "doc_name"),
    "target": ("translation", "hypothesis", "tgt"),
    "source": ("src",),
}
# The weights are those of Google's Marot. HOTW-test marks a check on the rater's attention.
_WEIGHTS = {"critical": 5.0, "major": 5.0, "minor": 1.0, "trivial": 0.1}
_HARMLESS = ("neutral", "no-error", "no_error", "no error", "hotw-test")


def is_mqm_errors(content: Content) -> bool:
    lines = map(str.lower, content.head[:HEADER_SEARCH_ROWS])
    headers = (re.split('"?[\t,;]"?', line.strip('"')) for line in lines if "severity" in line)
    return any({"rater", "category", "severity"} <= set(map(_mqm_name, cells)) for cells in headers)


def _mqm_name(heading: str) -> str:
    """Return Google's name for an MQM column, given the heading that any campaign uses for it."""
    name = re.sub(r"[\W_]+", "_", heading.strip().lower()).removeprefix("error_")
    return next((standard for standard, aliases in _OTHER_NAMES.items() if name in aliases), name)


def read_mqm_errors(content: Content) -> list[Rows]:
    sheet = read_sheet(content)
    columns = {_mqm_name(name): cells for name, cells in sheet.columns.items()}
    columns.update(sheet.columns)
    columns.setdefault("system", [content.stem] * len(sheet))
    columns.setdefault("doc", [""] * len(sheet))
    numbers = columns.get("docsegid") or columns.get("seg_id") or columns.get("globalsegid") or ()
    places = list(zip(map(as_label, columns.get("doc", ())), map(as_label, numbers), strict=False))
    # Since 2022, a segment is identified by its document and its position in that document.
    is_by_document = "docsegid" in columns or len(set(places)) > len(set(numbers))
    columns["seg_id"] = list(map(":".join, places)) if is_by_document else numbers
    if missing := [name for name in _COLUMNS if not columns.get(name)]:
        raise InputError(
            f"this looks like a file of MQM ratings, but it lacks the column {listed(missing)}. "
            "Add that column"
        )
    rows = zip(*(map(as_label, columns[name]) for name in _COLUMNS), strict=True)
    penalties: dict[str, dict[str, dict[str, float]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(float))
    )
    documents = {}
    errors = defaultdict(list)
    targets = dict(enumerate(map(as_text, columns.get("target", ())), start=1))
    for number, (system, document, entry_id, rater, category, severity) in enumerate(rows, start=1):
        with naming(f"row {number}"):
            weight = _weight(category.lower(), severity.lower())
        penalties[system][entry_id][rater] += weight
        if weight:
            errors[system, entry_id].append(
                _error_span(targets.get(number, ""), category, severity, weight)
            )
        documents[entry_id] = document
    texts = {name: _texts(columns, name) for name in ("source", "target")}
    parts = []
    others = _fields_of_entries(sheet, columns) if content.options.names_fields else {}
    for system, by_entry in penalties.items():
        segments = (
            EntryRow(
                entry_id,
                texts["target"].get((system, entry_id)),
                source=texts["source"].get((system, entry_id), ""),
                document=documents[entry_id],
                scores={MQM: fmean(by_rater.values())},
                others=others.get((system, entry_id), {}),
            )
            for entry_id, by_rater in by_entry.items()
        )
        rated = Rows.of_entries(system, in_order(segments))
        spans = [
            _averaged_over_raters(errors[system, entry_id], len(by_entry[entry_id]))
            for entry_id in rated.proposal.entries.ids
        ]
        parts.append(replace(_with_spans(rated.scored("lower"), spans), key=system))
    return parts


def _averaged_over_raters(errors: Iterable[ErrorSpan], n_raters: int) -> tuple[ErrorSpan, ...]:
    """Return the errors with each penalty divided by the number of the entry's raters."""
    return tuple(error._replace(penalty=(error.penalty or 0) / n_raters) for error in errors)


def _with_spans(rows: Rows, spans: Sequence[tuple[ErrorSpan, ...]]) -> Rows:
    return rows.with_scores(lambda _, column: column._replace(spans=spans))


def _fields_of_entries(
    sheet: Sheet, columns: Mapping[str, Collection[object]]
) -> dict[tuple[str, str], dict[str, object]]:
    """Return each entry's fields, keyed by system and id.

    An entry has a row for each error. A field is left out if it differs between the rows of any
    entry.
    """
    keys = list(
        zip(map(as_label, columns["system"]), map(as_label, columns["seg_id"]), strict=True)
    )
    found: dict[tuple[str, str], dict[str, object]] = {key: {} for key in keys}
    for name, cells in sheet.columns.items():
        values = set(zip(keys, cells, strict=True))
        if len(values) == len(found):
            for key, cell in values:
                found[key][sheet.headings[name]] = cell
    return found


def _error_span(target: str, category: str, severity: str, weight: float) -> ErrorSpan:
    """Return the error, located by the `<v>` and `</v>` that surround it in the target."""
    start = target.find("<v>")
    end = target.find("</v>") - len("<v>")
    return ErrorSpan("", category, severity.lower(), weight, start if start < end else -1, end)


def _weight(category: str, severity: str) -> float:
    if severity in _HARMLESS or category in _HARMLESS or not (severity or category):
        return 0.0
    require_known(severity, [*_WEIGHTS, *_HARMLESS[:2]], "severity")
    if severity == "trivial" or (severity == "minor" and "punctuation" in category):
        return 0.1
    # This leaves out 2021's "Source error", because that year's published scores count it.
    if re.match("source.issue", category) or "reinterpretation" in category:
        return 0.0
    if re.search("non.translation", category):
        return 25.0
    return _WEIGHTS[severity]


def _texts(columns: Mapping[str, Collection[object]], name: str) -> dict[tuple[str, str], str]:
    """Return a column's texts without the `<v>` tags around errors, keyed by system and id."""
    keys = zip(map(as_label, columns["system"]), map(as_label, columns["seg_id"]), strict=True)
    cells = (re.sub("</?v>", "", as_text(cell)) for cell in columns.get(name, ()))
    return dict(zip(keys, cells, strict=False))


# Google's `*.avg_seg_scores.tsv`: negated MQM scores, with spaces and tabs mixed.

MQM = "mqm"
_HEADER = ["system", "mqm_avg_score", "seg_id"]


def is_mqm_averages(content: Content) -> bool:
    lines = content.head[:HEADER_SEARCH_ROWS]
    return any(line.lower().split() == _HEADER for line in lines if "_" in line)


def read_mqm_averages(content: Content) -> list[Rows]:
    by_system = defaultdict(list)
    has_started = False
    for number, line in enumerate(content.lines(), start=1):
        if has_started and not is_blank(line):
            with naming(f"line {number}"):
                cells = line.strip().rsplit(maxsplit=2)
                if len(cells) != 3:
                    raise InputError(f"expected a system, a score and an id, not {quoted(line)}")
                system, score, entry_id = cells
                by_system[system].append(EntryRow(entry_id, scores={MQM: number_in(score)}))
        if line.lower().split() == _HEADER:
            has_started = True
    parts = (Rows.of_entries(system, segments) for system, segments in by_system.items())
    return [
        replace(rows.scored("higher").about(is_score_file=True), key=rows.proposal.name)
        for rows in parts
        if rows.proposal.entries.scores
    ]


# Appraise's export of error span annotation (ESA), filtered as WMT's own script does.

ESA = "esa"
Campaign = dict[tuple[str, str], list[Rating]]  # By system and language pair.
# A rater, a system, an item, a kind and two languages. A spreadsheet may change the delimiter.
_APPRAISE_ROW = re.compile(
    r'(?:[^,;\t]*([,;\t])){2} ?[^,;\t]+\1 ?"?(?:TGT|BAD)"?(?:\1 ?"?[a-z]{3}"?){2}\1'
)
_TWO_LETTERS = {
    "ces": "cs",
    "deu": "de",
    "eng": "en",
    "est": "et",
    "fra": "fr",
    "heb": "he",
    "hin": "hi",
}
_TWO_LETTERS |= {
    "isl": "is",
    "jpn": "ja",
    "spa": "es",
    "zho": "zh",
    "pol": "pl",
    "tur": "tr",
    "por": "pt",
}
_TWO_LETTERS |= {
    code: code[:2] for code in ("ara", "ita", "kor", "rus", "srp", "ukr", "hrv", "fin")
}


def is_appraise(content: Content) -> bool:
    return bool(_appraise_delimiter(content))


def _appraise_delimiter(content: Content) -> str:
    for line in content.head[:HEADER_SEARCH_ROWS]:
        if row := _APPRAISE_ROW.match(line):
            return row[1]
    return ""


def read_appraise(content: Content) -> list[Rows]:
    found = defaultdict(list)
    has_started = False
    lines = io.StringIO(content.text, newline=None)
    rows = csv.reader(lines, delimiter=_appraise_delimiter(content), skipinitialspace=True)
    for number, cells in enumerate(rows, start=1):
        cells = [cell.strip() for cell in cells]
        if cells[3:4] in (["TGT"], ["BAD"]):
            has_started = True
        if not (has_started and any(cells)):
            continue
        if len(cells) == 14 or not any(cells[12:]):  # Appraise's --batch-info adds two cells.
            cells = cells[:12]
        with naming(f"line {number}"):
            if len(cells) != 12:
                raise InputError(f"Appraise's ESA export has 12 cells a row, not {len(cells)}")
            rater, system, line, kind, source, target, score, document, _, spans, _, ended = cells
            if (
                kind != "TGT"
                or "tutorial" in system
                or re.search("#(?:incomplete|dup)|^canary", document)
            ):
                continue
            rating = Rating(
                line.removesuffix(".0"),
                rater,
                number_in(ended),
                number_in(score),
                re.split("(?<!_)#(?!_)", document)[0],
                _spans(spans),
            )
        pair = "-".join(_TWO_LETTERS.get(code, code) for code in (source, target))
        found[re.sub(r"^wmt\d+\.", "", system), pair].append(rating)
    placed = _with_shared_ids(found)
    return [
        replace(_rows_of_ratings(system, pair, ratings), key=f"{system}::{pair}")
        for (system, pair), ratings in placed.items()
    ]


def one_campaign(runs: Iterable[Run]) -> list[Run]:
    """Merge the runs that hold ratings of the same system, repeat and test set into one run."""
    parts = defaultdict(list)
    for run in runs:
        parts[f"{run.name}::{run.repeat}", run.test_set].append(run)
    gathered: Campaign = {}
    for key, runs_of_system in parts.items():
        gathered[key] = [rating for run in runs_of_system for rating in run.ratings]
    merged = []
    for key, ratings in _with_shared_ids(gathered).items():
        first, *others = parts[key]
        if tuple(ratings) == first.ratings:
            merged.append(first)
            continue
        files = tuple(run.provenance.file for run in others if run.provenance)
        provenance = first.provenance and replace(
            first.provenance, set_files=(*first.provenance.set_files, *files)
        )
        merged.append(
            replace(
                first,
                entries=_rows_of_ratings("", "", ratings).proposal.entries,
                provenance=provenance,
            )
        )
    return merged


def _with_shared_ids(campaign: Campaign) -> Campaign:
    """Return the ratings with ids that mean the same entry for every system.

    In some campaigns the item ids are line numbers. In others they restart in each batch, which is
    detected when one id occurs in several documents.
    """
    first_documents: dict[tuple[str, str], str] = {}
    pairs_with_restarting_ids = set()
    for (_, pair), ratings in campaign.items():
        for rating in ratings:
            first_document = first_documents.setdefault((pair, rating.line), rating.document)
            if rating.document != first_document:
                pairs_with_restarting_ids.add(pair)
    placed = dict(campaign)
    for pair in pairs_with_restarting_ids:
        of_pair = {key: ratings for key, ratings in campaign.items() if key[1] == pair}
        placed |= _with_ids_by_document(of_pair)
    return {key: ratings for key, ratings in placed.items() if ratings}


def _with_ids_by_document(campaign: Campaign) -> Campaign:
    """Return the ratings with ids of the form `DOCUMENT:POSITION`.

    A position is known only if the rater rated the whole document, so other ratings are dropped.
    """
    items: dict[tuple[object, str, str], set[str]] = defaultdict(set)
    for key, ratings in campaign.items():
        for rating in ratings:
            items[key, rating.rater, rating.document].add(rating.line)
    sizes = defaultdict(list)
    for (_, _, document), lines in items.items():
        sizes[document].append(len(lines))
    full_sizes = {document: max(multimode(counts)) for document, counts in sizes.items()}
    placed: Campaign = {key: [] for key in campaign}
    for key, ratings in campaign.items():
        for rating in ratings:
            lines_in_order = sorted(items[key, rating.rater, rating.document], key=natural_order)
            if len(lines_in_order) == full_sizes[rating.document]:
                place = lines_in_order.index(rating.line) + 1
                placed[key].append(rating._replace(line=f"{rating.document}:{place}"))
    return placed


def _rows_of_ratings(system: str, pair: str, ratings: Sequence[Rating]) -> Rows:
    """Return one system's entries, each scored by the mean of its raters' latest ratings."""
    latest: dict[str, dict[str, Rating]] = defaultdict(dict)
    for rating in sorted(ratings, key=lambda rating: rating.ended):
        latest[rating.line][rating.rater] = rating
    segments = []
    spans_by_line = {}
    for line, by_rater in latest.items():
        entry_ratings = list(by_rater.values())
        score = fmean(rating.score for rating in entry_ratings)
        segments.append(EntryRow(line, document=entry_ratings[0].document, scores={ESA: score}))
        spans_by_line[line] = tuple(span for rating in entry_ratings for span in rating.spans)
    rows = Rows.of_entries(system, in_order(segments), pair)
    spans = [spans_by_line[line] for line in rows.proposal.entries.ids]
    return _with_spans(rows.scored("higher"), spans).about(
        ratings=tuple(ratings), is_score_file=True
    )


def _spans(cell: str) -> tuple[ErrorSpan, ...]:
    try:
        return tuple(map(_appraise_span, json.loads(cell or "[]")))
    except (ValueError, LookupError, TypeError):
        raise InputError(f"its error spans cannot be read: {quoted(cell)}") from None


def _appraise_span(span: JsonObject) -> ErrorSpan:
    start, end, severity = span["start_i"], span["end_i"], str(span["severity"])
    if "missing" in (start, end):
        return ErrorSpan("", "omission", severity)
    return ErrorSpan("", "error", severity, start=int(start), end=int(end) + 1, is_utf16=True)
