"""Text files: plain text, transcripts, decoders' logs, and the kinds that mtsig refuses."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from mtsig_tui import limits
from mtsig_tui.data.model import (
    Entries,
    Run,
    Texts,
    is_blank,
    require_entry_count,
    require_segment_lengths,
)
from mtsig_tui.data.values import line_numbers
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.io.content import PLAIN_TEXT_HINT, Content
from mtsig_tui.io.patterns import wmt_place_of, wmt_system_in
from mtsig_tui.io.rows import EntryRow, Rows, in_order
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace

# One segment a line. A file that no other format accepts is read this way.

_DECODER_FIELD = re.compile(r"(?:\s|\S+[=:](?!\S)|[-+.,=\de]|inf|nan)*+")


class NeedsReferenceError(InputError):
    """Plain text cannot be scored until the user says which file is the reference."""


def is_plain_text(content: Content) -> bool:
    return True


def read_plain_text(content: Content) -> list[Rows]:
    lines = segments_in(content)
    name = name_of(content)
    place = wmt_place_of(content.path)
    label = wmt_system_in(content.name) or name
    run = Run(name, label, Entries(line_numbers(len(lines)), lines), spare_lines=0)
    if place is None:
        return [Rows(run)]
    source, _, target = place.pair.partition("-")
    run = replace(run, source_language=source, target_code=target)
    return [Rows(replace(run, test_set=place.test_set, declares_test_set=True))]


def segments_in(content: Content) -> Texts:
    """Return the file's segments, without any fields that a decoder added.

    Marian and Moses put scores and alignments after ` ||| `. In an n-best list each line starts
    with an id, and the first hypothesis for each id is kept.
    """
    lines = split_lines(content.text)
    if content.options.plain_text or not _has_decoder_fields(content.head):
        return lines
    rows = [re.split(r" ?\|\|\|(?: |$)", line) for line in lines]
    is_n_best = all(len(row) > 2 and row[0].isdecimal() for row in rows if row != [""])
    text_position = 1 if is_n_best else 0
    for number, row in enumerate(rows, start=1):
        if not all(map(_DECODER_FIELD.fullmatch, row[text_position + 1 :])):
            raise InputError(
                f"line {number} has several texts with ||| between them, like a parallel "
                "corpus; keep the translations alone; ",
                PLAIN_TEXT_HINT,
            )
    if not is_n_best:
        return tuple(row[0] for row in rows)
    best = {int(row[0][:12]): row[1] for row in reversed(rows) if row != [""]}
    if lacking := [str(entry) for entry in range(len(best)) if entry not in best]:
        raise InputError(
            f"this n-best list has no translation for the segments {listed(lacking)}. Check that "
            "it is complete"
        )
    return tuple(best[entry] for entry in range(len(best)))


def _has_decoder_fields(lines: Sequence[str]) -> bool:
    return 2 * sum("||| " in line for line in lines) > len(lines)


def name_of(content: Content) -> str:
    """Return the run's name, which is the file's name without a `.txt`.

    Any other extension is kept, because it may name the system, as in `out.baseline`.
    """
    return content.stem if content.suffix == ".txt" else content.name


def tab_columns(lines: Sequence[str]) -> int:
    """Return the usual number of tab-separated cells on a line, or 1 if this is not a table.

    Nearly every line must have a tab, because a translation has one now and then.
    """
    sample = [line for line in lines[:: len(lines) // 200 + 1] if line.strip()]
    widths = Counter(line.count("\t") + 1 for line in sample if "\t" in line.strip())
    is_table = len(sample) > 1 and sum("\t" in line for line in sample) >= 0.9 * len(sample)
    return widths.most_common(1)[0][0] if is_table and widths else 1


def split_lines(text: str) -> Texts:
    require_entry_count(text.rstrip().count("\n") + 1)
    if "\n" not in text and "\r" in text.rstrip():
        raise InputError(
            "the file's lines end in a carriage return (CR) alone. Save it with LF or CRLF line "
            "endings"
        )
    # Not `splitlines`: U+2028, U+0085 and form feed are text.
    lines = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")
    if not lines[-1]:
        lines.pop()
    require_segment_lengths(lines, limits.MAX_OUTPUT_CHARACTERS)
    return tuple(lines)


# A transcript whose lines each have an id: before the text, as Kaldi's, or after it, as NIST's.

_ID = r"[\w.:-]*(?:[^\W\d][\w.:-]*\d|\d[_-]\d+[_-]\d)[\w.:-]*"
_WITH_AN_ID = (
    re.compile(rf"(?P<id>{_ID}|[\d_-]*\d)(?:[ \t]+(?P<text>[^\t]*))?", re.ASCII),
    re.compile(rf"(?P<text>[^\t]*?)[ \t]*\((?P<id>{_ID}|[\d_-]*\d)\)[ \t]*", re.ASCII),
)
_FEWEST_UTTERANCES = 5


def is_transcript(content: Content) -> bool:
    return _id_pattern(content) is not None


def read_transcript(content: Content) -> list[Rows]:
    pattern = _id_pattern(content)
    assert pattern
    rows = []
    for number, line in enumerate(content.lines(), start=1):
        if found := pattern.fullmatch(line):
            rows.append(EntryRow(found["id"], found["text"] or ""))
        elif not is_blank(line):
            raise InputError(
                f"every line should carry an id, but line {number} has none. Add its id; or, ",
                PLAIN_TEXT_HINT,
            )
    return [Rows.of_entries(name_of(content), rows)]


def _id_pattern(content: Content) -> re.Pattern[str] | None:
    head = content.head
    if _has_decoder_fields(head):  # An n-best list numbers its lines too.
        return None
    for pattern in _WITH_AN_ID:
        found = list(filter(None, map(pattern.fullmatch, head)))
        n_ids = len({match["id"] for match in found})
        # Numbers beside numbers are a table of scores.
        has_words = any(re.search(r"[^\W\d]{2}", match["text"] or "") for match in found)
        # A few lines may lack an id or repeat one. Reading the file then reports them.
        if has_words and n_ids >= max(0.8 * len(head), _FEWEST_UTTERANCES):
            return pattern
    return None


# The log of `fairseq-generate`: tagged lines, sorted by length, among other messages.

_TAGGED = re.compile(r"([STHD])-([0-9]+)(?:\t(.*))?", re.DOTALL)
_HYPOTHESIS = re.compile(r"H-(?<![^\n]H-)[0-9]+\t-?(?:[0-9.]|inf|nan)")  # At a line's start.


def is_fairseq(content: Content) -> bool:
    return bool(_HYPOTHESIS.search(content.text, 0, 2**18))


def read_fairseq(content: Content) -> list[Rows]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for line in content.lines():
        if tagged := _TAGGED.fullmatch(line):
            tag, entry_id, text = tagged.groups("")
            # A hypothesis follows its score. Of an n-best list, the first is the best.
            found[entry_id].setdefault(tag, text.partition("\t")[2] if tag in "HD" else text)
    if lacking := [entry_id for entry_id, texts in found.items() if texts.keys().isdisjoint("HD")]:
        raise InputError(f"it has no hypothesis for {listed(lacking)}; the log may be cut short")
    segments = (
        EntryRow(
            entry_id, texts.get("D", texts.get("H")), (texts.get("T", ""),), texts.get("S", "")
        )
        for entry_id, texts in found.items()
    )
    name = content.folder if content.stem.startswith("generate-") else content.stem
    return [Rows.of_entries(name, in_order(segments))]


# OPUS-MT's `.compare`: a source, a reference, an output and a blank line.


def is_opus_compare(content: Content) -> bool:
    if content.suffix == ".compare":
        return True
    blanks = list(map(is_blank, islice(content.lines(), 40)))
    only_every_fourth_is_blank = all(blank == (n % 4 == 3) for n, blank in enumerate(blanks))
    return not content.could_be_text and len(blanks) > 11 and only_every_fourth_is_blank


def read_opus_compare(content: Content) -> list[Rows]:
    lines = list(split_lines(content.text.rstrip()))
    lines += [""] * (-len(lines) % 4)
    for number in range(3, len(lines), 4):
        if not is_blank(lines[number]):
            raise InputError(
                f"line {number + 1} should be the blank one after a source, a reference and an "
                "output"
            )
    texts = enumerate(zip(lines[0::4], lines[1::4], lines[2::4], strict=True), start=1)
    segments = [
        EntryRow(str(n), output, (reference,), source) for n, (source, reference, output) in texts
    ]
    return [Rows.of_entries(content.stem, segments).about(numbered_by_position=True)]


# Files with a structure that mtsig does not read. Scored as sentences, they would mislead.

_EXTRACT = "save its translations a line each, or as a table"
_TIME = r"\d+:\d\d(?::\d\d)?[.,]\d+"
# For each kind of file: the pattern of a typical line, and the share of lines that must match it.
_KINDS = {
    "a subtitle file other than SRT or WebVTT": (
        rf"{_TIME} ?(?:-->|,) ?{_TIME}.*|Dialogue: .*{_TIME},.*|(?:\{{\d+\}}){{2}}.*",
        0.1,
    ),
    "markup": (r"<(?:html|xliff|tmx|resources|TS|tt|trans-unit|tuv|string name|seg id)\b.*", 0.1),
    "a transcript with times": (rf"\[{_TIME}(?: ?--?> ?{_TIME})?\].*", 0.5),
    "a Markdown table": (r"\|? ?:?-{3,}:? ?(?:\| ?:?-{3,}:? ?)+\|?", 0),
    "CoNLL": (r"\d+\t(?:[^\t]+\t){8}[^\t]+", 0.5),
    "Python's printed values": (r"""\[?\{['"]\w+['"]: .*\}\]?|\[['"].*['"]\]|b['"].*['"]""", 0.7),
}
_KEY_AND_TEXT = re.compile(
    r'("[^"]+"(?=\s*=)|[\w.-]*(?:\w[._-]\w|[a-zA-Z]\d)\w*|[a-z]\w*(?=\s*=)|[\w.-]+(?=:(?: '
    r'".*")?$))\s*[=:].*'
)
_PRINTED_SCORE = re.compile(r"(?:BLEU|chrF\d?\+*|TER)(?:[|+]\S*)? = \d.*|.*\bP: \S+ R: \S+ F1: \S+")
_DECIMAL = re.compile(r"[-+]?\d*\.\d+(?:e[-+]?\d+)?")


def is_unreadable(content: Content) -> bool:
    return bool(_refusal(content.head))


def read_unreadable(content: Content) -> list[Rows]:
    raise NotARunError(f"{_refusal(content.head)}; ", PLAIN_TEXT_HINT)


def _refusal(head: list[str]) -> str:
    """Return why a file with these first lines cannot be read as plain text, or "" if it can."""
    lines = [line.strip()[:500] for line in head[:60]]
    if _are_printed_scores(lines):
        return (
            "this file holds the corpus scores that a tool printed, which cannot be tested. Give "
            "mtsig the translations, or a score for each entry"
        )
    # Distinct keys are counted, because a speaker's name before a colon repeats and a key does not.
    keys = {found[1] for found in map(_KEY_AND_TEXT.fullmatch, lines) if found}
    if len(keys) > 0.7 * len(lines):
        return "mtsig does not read this kind of localisation file; save it as XLIFF, PO or JSON"
    without_tokens = (re.sub(r"<\|[\w.]+\|>", "", line) for line in lines)
    bars = Counter(line.count("|") for line in without_tokens if "||" not in line)
    if any(n > 1 and count > max(0.9 * len(lines), 2) for n, count in bars.items()):
        return "this is a table with | between its cells; save it as CSV or TSV"
    for kind, (pattern, share) in _KINDS.items():
        typical_line = re.compile(pattern)
        n_typical = sum(bool(typical_line.fullmatch(line)) for line in lines)
        if n_typical > share * len(lines):
            return f"this is {kind}, which mtsig does not read; {_EXTRACT}"
    return ""


def _are_printed_scores(lines: list[str]) -> bool:
    """Return whether the lines are corpus scores that a tool printed.

    They are if most have a known tool's format, or differ in nothing but their numbers.
    """
    candidates = (line for line in lines if " = " in line or "F1:" in line)
    n_known = sum(bool(_PRINTED_SCORE.fullmatch(line)) for line in candidates)
    if 2 * n_known > len(lines):
        return True
    scored = (line for line in lines if re.search(r"\.\d", line))
    forms = Counter(re.sub(r"\d+", "", _DECIMAL.sub("", line)) for line in scored)
    return any(
        count > max(0.8 * len(lines), 1) and (len(form.split()) < 3 or re.search("[:=\t]", form))
        for form, count in forms.items()
    )
