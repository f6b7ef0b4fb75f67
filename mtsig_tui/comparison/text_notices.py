"""Warnings about outputs that would be scored, but not as the user means."""

import math
import operator
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

from mtsig_tui.comparison.alignment import AlignmentCheck, Misalignment
from mtsig_tui.comparison.result import Notice
from mtsig_tui.metrics.scripts import script_shares
from mtsig_tui.phrases import counted, listed
from mtsig_tui.runs.model import Texts, is_reference
from mtsig_tui.runs.pairing import Pairing

MISALIGNED, REFERENCE_AS_RUN = "misaligned", "reference_as_run"

_SAMPLED_LINES = 200
_LINES_FOR_A_SCRIPT, _CHARACTERS_FOR_A_SCRIPT = 50, 60
_LEAST_SHARED_SCRIPT = 250  # In a thousand letters. Chinese has Latin ones too, in names.
_SUBWORDS = {
    "BPE's @@": re.compile(r"[^\s@]@@(?: |$)", re.MULTILINE),
    "SentencePiece's ▁": re.compile(r"▁(?<!\S▁)[^\s▁]"),
}
# What an API or a decoder leaves behind, and the share of lines from which it could matter.
_LEFTOVERS = (
    ("HTML entities", r"&(?:#\d+|#x[\dA-Fa-f]+|(?!quot|amp|lt|gt)[A-Za-z]{3,7});", 0.1),
    ("HTML entities", r"&(?:quot|amp|lt|gt);", 0.3),  # BLEU undoes these itself.
    ("escapes such as \\u00e9", r"\\(?:u[\da-f]{4}|x[\da-f]{2}|n)", 0.1),
    (
        "special tokens",
        r"</?(?:s|pad|bos|eos|think|extra_id_\d+|(?:start|end)_of_turn)>|<\|\w+\|>|\[(?:PAD|SEP|/INST)\]",
        0.02,
    ),
    (
        "language tags",
        r"^\W*[a-z]{3}_[A-Z][a-z]{3}|^(?:__[\w-]+__|<2\w+>|>>\w+<<|[a-z]{2}_[A-Z]{2} )",
        0.02,
    ),
    ("a tokenizer's marks", r"￭|@-@|Ġ\w| ##\w|\|\d+-\d+\|", 0.02),
)
# French puts a space before ! ? ; and :, but no language does before these.
_STOPS = ".,。，"


def review(pairing: Pairing) -> dict[str, str]:
    """Each message by its code; "" where all is well."""
    if not pairing.has_text:
        return {}
    references = pairing.references or ()
    check = AlignmentCheck(references)
    return {
        MISALIGNED: _misaligned(pairing, check),
        "stray_reference": _stray_reference(references, check),
        "other_script": _other_scripts(pairing),
        "unprocessed_text": _unprocessed(pairing),
        REFERENCE_AS_RUN: _references_as_runs(pairing),
    }


def left_out_references(names: Iterable[str]) -> Notice:
    return Notice(
        REFERENCE_AS_RUN,
        f"Left out {listed(names)}, whose outputs are the reference itself. "
        "To compare such a run all the same, name its file.",
    )


def _misaligned(pairing: Pairing, check: AlignmentCheck) -> str:
    outputs = [run.entries.outputs or () for run in pairing.runs]
    first_references = [texts[0] if texts else None for texts in pairing.references or ()]
    if 2 * sum(map(operator.eq, first_references, pairing.sources or ())) > len(pairing):
        return "Most references are the same as their sources. Check which file is the reference."
    found = list(map(check.find, outputs))
    # One run in another language is a bad run; only if most are is the reference in doubt.
    translations = [texts for texts in outputs if texts != pairing.sources]
    native = (texts for texts in translations if not check.is_foreign(texts))
    enough = math.ceil(len(translations) / 2)
    are_foreign = len(list(islice(native, enough))) < enough
    if are_foreign or (len(found) > 1 and set(found) == {Misalignment(0, None)}):
        return (
            f"The outputs of {listed(pairing.labels)} do not fit the references. Unless they are "
            "nonsense, the references are of another test set, language or order: check them."
        )
    cases = [
        f"{label}: {_describe(pairing, misalignment)}"
        for label, misalignment in zip(pairing.labels, found, strict=True)
        if misalignment
    ]
    return listed(cases, 3, "; ") + (
        ". Such scores are too low: restore the lost, added or reordered lines." if cases else ""
    )


def _stray_reference(references: Sequence[Texts], check: AlignmentCheck) -> str:
    """A further reference is a translation like any output, and should fit the first as well."""
    for column in range(1, max(map(len, references))):
        further = tuple(texts[column] if column < len(texts) else "" for texts in references)
        if check.is_foreign(further) or check.find(further):
            return (
                f"Reference {column + 1} does not fit the first: it is of another test set, "
                "language or order. Give each test set only its own, as in --ref 'refs/{set}.txt'."
            )
    return ""


def _other_scripts(pairing: Pairing) -> str:
    usual = _scripts([texts[0] if texts else "" for texts in pairing.references or ()])
    labels = listed(
        label
        for label, run in zip(pairing.labels, pairing.runs, strict=True)
        # Copies of the source have a warning of their own.
        if run.entries.outputs != pairing.sources
        and usual
        and (own := _scripts(run.entries.outputs or ()))
        and (own & usual).total() < _LEAST_SHARED_SCRIPT
    )
    return labels and (
        f"The outputs of {labels} are not in the references' script. Check that they are "
        "translations into the same language."
    )


def _scripts(texts: Sequence[str]) -> Counter[str]:
    """Empty if there is too little text to tell."""
    sample = texts[:: len(texts) // _LINES_FOR_A_SCRIPT + 1]
    text = "".join(line[:_CHARACTERS_FOR_A_SCRIPT] for line in sample)
    return script_shares(text if len(text) >= 2 * _CHARACTERS_FOR_A_SCRIPT else "")


def _describe(pairing: Pairing, found: Misalignment) -> str:
    has_lines = all(run.spare_lines is not None or run.numbered_by_position for run in pairing.runs)
    noun = "line" if has_lines else "entry"
    start = f"from about {noun} {pairing.ids[found.start]}"
    if found.shift is None:
        return f"{start if found.start else 'throughout'}, the outputs do not fit their references"
    distance = f"{counted(abs(found.shift), noun)} {'below' if found.shift > 0 else 'above'}"
    if found.is_scattered:
        return (
            "outputs here and there fit other references better than their own, as "
            f"{noun} {pairing.ids[found.start]} fits the one {distance}"
        )
    return f"{start}, the outputs fit the references {distance} better than their own"


def _unprocessed(pairing: Pairing) -> str:
    references = _sample([texts[0] for texts in pairing.references or () if texts])
    samples = {
        label: _sample(run.entries.outputs or ())
        for label, run in zip(pairing.labels, pairing.runs, strict=True)
    }
    cases = []
    for marks, pattern in _SUBWORDS.items():
        everyone = {**samples, "the references": references}.items()
        if names := listed(name for name, text in everyone if _is_common(pattern, text)):
            cases.append(f"{marks} in {names}")
    for marks, expression, share in _LEFTOVERS:
        has_them = partial(_is_in_lines, re.compile(expression), share)
        names = listed(name for name, text in samples.items() if has_them(text))
        if names and not _is_in_lines(re.compile(expression), share / 2, references):
            cases.append(f"{marks} in {names}")
    detached = _detached_share(references)
    shares = {label: _detached_share(text) for label, text in samples.items()}
    if detached < 0.1 and (names := listed(name for name in shares if shares[name] > 0.7)):
        cases.append(f"tokenised outputs in {names}, against untokenised references")
    if detached > 0.7 and (names := listed(name for name in shares if shares[name] < 0.1)):
        cases.append(f"tokenised references, against untokenised outputs in {names}")
    found = "; ".join(dict.fromkeys(cases))
    return found and (
        f"The text looks unprocessed: {found}. Decode and detokenise it before scoring."
    )


def _sample(lines: Sequence[str]) -> str:
    return "\n".join(lines[:: len(lines) // _SAMPLED_LINES + 1])


def _is_common(pattern: re.Pattern[str], text: str) -> bool:
    """A text may well quote such a mark once or twice."""
    is_possible = "@@" in text or "▁" in text
    return is_possible and len(pattern.findall(text)) > 0.02 * (text.count("\n") + 1)


def _is_in_lines(pattern: re.Pattern[str], share: float, text: str) -> bool:
    lines = text.split("\n")
    return sum(map(bool, map(pattern.search, lines))) > max(share * len(lines), 1)


def _detached_share(text: str) -> float:
    """Of the full stops and commas that end a word, those after a space. NaN if there are few."""
    text = text.replace("\n", " ") + " "
    stops = sum(text.count(f"{stop} " if stop.isascii() else stop) for stop in _STOPS)
    return sum(text.count(f" {stop} ") for stop in _STOPS) / stops if stops >= 3 else math.nan


def _references_as_runs(pairing: Pairing) -> str:
    runs = zip(pairing.labels, pairing.runs, strict=True)
    names = listed(label for label, run in runs if is_reference(run.entries, pairing.references))
    return names and (
        f"The outputs of {names} are the reference itself, so a perfect score means nothing. "
        "Leave that run out, or score it against another reference."
    )
