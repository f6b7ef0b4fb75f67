"""Finding and removing what a decoder, a tokenizer or an API leaves in a text."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain

from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Run, Texts, Uncut
from mtsig_tui.records import Record, replace

USUAL_SHARE = 0.02  # A share of the lines. A clean text may quote a mark once or twice.


class Leftover(Record):
    name: str
    signs: Texts  # Substrings to look for first, which is far quicker than the pattern.
    pattern: str
    replacement: str | Callable[[re.Match[str]], str] = ""
    share: float = USUAL_SHARE  # In more than this share of the lines, it could change a verdict.
    is_subword_mark: bool = False  # Subword marks are never intended, even in references.

    def is_in(self, lines: Sequence[str], share: float, joined: str) -> bool:
        """Return whether over `share` of the lines have the leftover. `joined` is their text."""
        signs = [sign for sign in self.signs if sign in joined]
        places = {place for sign in signs for place, line in enumerate(lines) if sign in line}
        count = sum(bool(re.search(self.pattern, lines[place])) for place in places)
        return is_common(count, len(lines), share)

    def belongs_to(self, references: Sequence[str]) -> bool:
        """Return whether the references have this pattern too, which makes it legitimate text."""
        if self.is_subword_mark:
            return False
        return self.is_in(references, self.share / 2, "".join(references))

    def removed_from(self, line: str) -> str:
        cleaned = re.sub(self.pattern, self.replacement, line)
        return line if cleaned == line else cleaned.strip()


def _entity(found: re.Match[str]) -> str:
    return html.unescape(found[0])


def _escaped(found: re.Match[str]) -> str:
    if found[0] == "\\n":
        return " "
    data = bytes.fromhex(re.sub(r"\\[ux]", "", found[0]))
    if found[0].startswith("\\u"):
        return data.decode("utf-16-be", "replace")
    try:
        return data.decode("utf-8")
    except UnicodeError:  # Python writes é as \xe9 in text, and as \xc3\xa9 in bytes.
        return data.decode("latin-1")


def _sentence_pieces(found: re.Match[str]) -> str:
    return found[0].replace(" ", "").replace("▁", " ")


# Byte-level BPE shows the bytes that cannot be printed as the letters from U+0100 on.
_UNPRINTABLE_BYTES = (*range(33), *range(127, 161), 173)
_BYTE_OF_LETTER = dict(enumerate(_UNPRINTABLE_BYTES, start=0x100))


def _byte_pieces(found: re.Match[str]) -> str:
    letters = found[0].replace(" ", "").translate(_BYTE_OF_LETTER)
    try:
        return letters.encode("latin-1").decode("utf-8")
    except UnicodeError:  # The letters were decoded already.
        return letters


_THINK = r"(?:\w+:)?think(?:ing)?"
_REASONING = "reasoning, such as <think> blocks"
_CLOSED_REASONING = (
    rf"<{_THINK}>.*?</{_THINK}>|\[THINK\].*?\[/THINK\]"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis.*?<\|end\|>"
)
_SIGNS_OF_REASONING = ("think", "THINK]", "<|channel|>")
# In the order in which they are removed.
LEFTOVERS = (
    Leftover(_REASONING, _SIGNS_OF_REASONING, f"(?s){_CLOSED_REASONING}"),
    # A truncated answer never closes the block, and a chat template may have opened it.
    Leftover(
        _REASONING, _SIGNS_OF_REASONING, rf"(?s)(?:<{_THINK}>|\[THINK\]|<\|channel\|>analysis).*"
    ),
    Leftover(_REASONING, ("</", "[/THINK]"), rf"(?s)^.*(?:</{_THINK}>|\[/THINK\])"),
    Leftover(
        "special tokens",
        ("<", "["),
        r"<\|(?:im_start|start)\|>assistant|<\|start_header_id\|>\w+|<\|channel\|>\w+"
        r"|<start_of_turn>model|<[|｜][^<>|｜\s]{1,40}[|｜]>|\[(?:PAD|SEP|CLS|/INST)\]"
        r"|</?(?:s|answer|extra_id_\d+|(?:start|end)_of_turn|(?i:pad|bos|eos))>",
    ),
    Leftover(
        "language tags",
        ("_", "<"),
        r"^(?:\W*[a-z]{3}_[A-Z][a-z]{3}[_>\]:]*|__[\w-]+__|<2\w+>|>>\w+<<|[a-z]{2}_[A-Z]{2} )",
    ),
    Leftover("BPE's @@", ("@@",), r"(?<=[^\s@])@@(?: |$)", is_subword_mark=True),
    Leftover(
        "SentencePiece's ▁",
        ("▁",),
        r"(?s)^(?=(?:.*\s)?▁[^\s▁]).*",
        _sentence_pieces,
        is_subword_mark=True,
    ),
    # One Ġ alone may be Maltese.
    Leftover("a tokenizer's marks", ("Ġ",), r"(?s)^(?=.*Ġ\S+ ?Ġ).*", _byte_pieces),
    Leftover("a tokenizer's marks", ("@-@",), r" ?@-@ ?", "-"),
    Leftover("a tokenizer's marks", ("￭", " ##", "|"), r" ?￭ ?| ##(?=\w)| ?\|\d+-\d+\|"),
    # BLEU undoes these four itself.
    Leftover("HTML entities", ("&",), r"&(?:quot|amp|lt|gt);", _entity, share=0.3),
    Leftover(
        "HTML entities",
        ("&",),
        r"&(?:#\d{1,7}|#x[\dA-Fa-f]{1,6}|(?!quot|amp|lt|gt)[A-Za-z]{3,7});",
        _entity,
        share=0.1,
    ),
    Leftover(
        "escapes such as \\u00e9",
        ("\\",),
        r"(?:\\u[0-9a-f]{4})+|(?:\\x[0-9a-f]{2})+|\\n",
        _escaped,
        share=0.1,
    ),
)


def expected_texts(pairing: Pairing) -> list[str]:
    """Return the texts that show what is normal in the test set: references, or else sources."""
    firsts = [texts[0] for texts in pairing.references or () if texts]
    return firsts or list(pairing.sources or ())


def leftovers_in(pairing: Pairing, largest_share: float = 1.0) -> list[list[str]]:
    """Return the names of the leftovers that are common enough to change a verdict.

    There is one list for each run, and then one for the references. Any leftover that is in over
    `largest_share` of the lines is named.
    """
    expected = expected_texts(pairing)
    suspects = [
        replace(kind, share=min(kind.share, largest_share))
        for kind in LEFTOVERS
        if not kind.belongs_to(expected)
    ]
    in_runs = [_common_leftovers(run.given_outputs, suspects) for run in pairing.runs]
    in_references = _subword_marks_in(_references(pairing))
    return [_names(kinds) for kinds in (*in_runs, in_references)]


def _names(kinds: Sequence[Leftover]) -> list[str]:
    return [kind.name for kind in kinds]


def lines_in_another_form(pairing: Pairing) -> list[int]:
    """Count each run's lines in the Unicode form (NFC or NFD) that the references do not favour."""
    references = _references(pairing)
    composed, decomposed = (sum(map(form, references)) for form in (_is_composed, _is_decomposed))
    if not (composed or decomposed):
        return [0] * len(pairing.runs)
    other_form = _is_decomposed if composed >= decomposed else _is_composed
    return [sum(map(other_form, run.entries.outputs or ())) for run in pairing.runs]


def is_common(count: int, n_lines: int, share: float = USUAL_SHARE) -> bool:
    """Return whether `count` is over `share` of the lines. A single line is never enough."""
    return count > max(share * n_lines, 1)


def cleaned(pairing: Pairing) -> Pairing:
    """Return the pairing without its leftovers, except those that belong to the test set.

    Even rare leftovers are removed, but subword marks only where they are common.
    """
    expected = expected_texts(pairing)
    removable = [k for k in LEFTOVERS if not (k.is_subword_mark or k.belongs_to(expected))]
    references = pairing.references
    if references:
        marks = _subword_marks_in(_references(pairing))

        def without_marks(texts: Texts) -> Texts:
            return tuple(_without(marks, text) for text in texts)

        references = tuple(map(without_marks, references))
    runs = (_cleaned_run(run, removable, references) for run in pairing.runs)
    return replace(pairing, runs=tuple(runs))


def _cleaned_run(run: Run, kinds: Sequence[Leftover], references: tuple[Texts, ...] | None) -> Run:
    before = run.entries.outputs
    if before is None:
        return run
    # Join subwords only if their marks are common, or a line that quotes one would be wrecked.
    wanted = [*kinds, *_subword_marks_in(run.given_outputs)]
    in_order = [kind for kind in LEFTOVERS if kind in wanted]
    if run.uncut:
        run, outputs = _cleaned_and_cut(run, run.uncut, in_order)
    else:
        outputs = tuple(
            _without(in_order, output, its_references)
            for output, its_references in zip(before, references or [()] * len(before), strict=True)
        )
    entries = replace(run.entries, outputs=outputs, references=references)
    if outputs == before and references == run.entries.references:
        return run
    # The file's stored scores and exact-match flags describe the text before cleaning.
    if entries.exact_flags and references:
        lines = zip(entries.exact_flags, before, outputs, strict=True)
        flags = tuple(flag if old == new else None for flag, old, new in lines)
        entries = replace(entries, exact_flags=flags)
    return replace(run, entries=entries, stored=replace(run.stored, scores={}))


def _cleaned_and_cut(run: Run, uncut: Uncut, kinds: Sequence[Leftover]) -> tuple[Run, Texts]:
    """Clean the run's whole documents, and only then cut them into the outputs of its entries."""
    from mtsig_tui.data.resegment import resegmented

    lines = run.given_outputs
    if kinds[:1] == [LEFTOVERS[0]] and not any("\n" in line for line in lines):
        # Reasoning may span several lines. Leave them blank, since each line may be a document.
        text = re.sub(kinds[0].pattern, lambda block: "\n" * block[0].count("\n"), "\n".join(lines))
        lines = tuple(text.split("\n"))
    whole = replace(uncut.outputs, outputs=tuple(_without(kinds, line) for line in lines))
    if whole.outputs == run.given_outputs:
        return run, run.entries.outputs or ()
    by_id = dict(zip(uncut.test_set.ids, resegmented(whole, uncut.test_set), strict=True))
    pieces = tuple(by_id[key] for key in run.entries.ids)
    return replace(run, uncut=uncut._replace(outputs=whole)), pieces


def _without(kinds: Sequence[Leftover], line: str, references: Texts = ()) -> str:
    for kind in kinds:
        if not any(sign in line for sign in kind.signs):
            continue
        if not any(re.search(kind.pattern, reference) for reference in references):
            line = kind.removed_from(line)
    return unicodedata.normalize("NFC", line) if _is_decomposed(line) else line


def _references(pairing: Pairing) -> list[str]:
    return list(chain.from_iterable(pairing.references or ()))


def _subword_marks_in(lines: Sequence[str]) -> list[Leftover]:
    return _common_leftovers(lines, [kind for kind in LEFTOVERS if kind.is_subword_mark])


def _common_leftovers(lines: Sequence[str], kinds: Sequence[Leftover]) -> list[Leftover]:
    text = "".join(lines)
    return [kind for kind in kinds if kind.is_in(lines, kind.share, text)]


def _is_composed(text: str) -> bool:
    return not unicodedata.is_normalized("NFD", text) and unicodedata.is_normalized("NFC", text)


def _is_decomposed(text: str) -> bool:
    return unicodedata.is_normalized("NFD", text) and not unicodedata.is_normalized("NFC", text)
