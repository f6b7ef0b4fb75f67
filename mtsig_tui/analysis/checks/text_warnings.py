"""Warnings about texts that can be scored, but whose scores would mislead."""

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from mtsig_tui.analysis.checks import leftovers
from mtsig_tui.analysis.checks.slips import AlignmentCheck, Misalignment
from mtsig_tui.analysis.checks.wrappers import wrapper_in
from mtsig_tui.analysis.results.withholding import Cause
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Run, is_reference
from mtsig_tui.messages import Message, Option, sentences
from mtsig_tui.metrics.languages import script_shares
from mtsig_tui.phrases import counted, listed, quoted
from mtsig_tui.records import Record, replace
from mtsig_tui.warning import Code, ResultWarning

_SHARE_WORTH_A_NOTE = 0.1  # Even of a leftover that costs no verdict, such as `&quot;`.
_HARMLESS_EFFECT = 0.1  # Leftovers that move chrF++ by less than this are harmless.
_LONGEST_CUT_TEXT = 1.7  # Times the references' length.
_SAMPLED_LINES = 200
_SHORTEST_MESSAGE = 5  # Characters.
_FEWEST_MESSAGES = 3
_SHARE_OF_MESSAGES = 0.05  # Weak systems of WMT24 give one phrase for up to 2% of the entries.
_FAILURE_WORDS = re.compile(
    "(?i)error|exception|fail|timed? ?out|limit|unavailable|invalid|sorry|cannot|can.t"
)
_LINES_FOR_A_SCRIPT, _CHARACTERS_FOR_A_SCRIPT = 50, 60
_LEAST_SHARED_SCRIPT = 250  # Per thousand letters. Even Chinese text has Latin letters, in names.
# French puts a space before ! ? ; and :, but no language does before these.
_STOPS = ".,。，"


class TextReview(Record):
    # For each run, what makes its outputs unfit to test, if anything.
    flaws: Sequence[Cause | None]
    warnings: Sequence[ResultWarning] = ()

    @property
    def stray_reference(self) -> str:
        found = (each.message for each in self.warnings if each.code == Code.STRAY_REFERENCE)
        return next(found, "")

    def as_is(self) -> "TextReview":
        return TextReview([None] * len(self.flaws), self.warnings)

    def with_as_is_hint(self) -> "TextReview":
        """Return a copy in which each warning that withholds a verdict mentions `--as-is`.

        A check can be wrong, so the user needs a way to override it.
        """
        hint = Message("To test the text as it is, use ", Option("as-is"), ".")
        warnings = []
        for warning in self.warnings:
            if warning.code in self.flaws:
                warning = replace(warning, message=sentences(warning.message, hint))
            warnings.append(warning)
        return TextReview(self.flaws, warnings)


def review_texts(pairing: Pairing, cleaning_effects: Callable[[], Sequence[float]]) -> TextReview:
    """Check the runs' texts for leftovers, wrappers, misalignment and other flaws.

    `cleaning_effects` returns how far `--clean` would move each run's chrF++. It is slow, so it is
    called only if there is something to clean.
    """
    noted = leftovers.leftovers_in(pairing, _SHARE_WORTH_A_NOTE)
    *in_runs, in_references = leftovers.leftovers_in(pairing) if any(noted) else noted
    in_another_form = leftovers.lines_in_another_form(pairing)
    is_cleanable = [
        bool(names or in_references) or leftovers.is_common(count, len(pairing))
        for names, count in zip(in_runs, in_another_form, strict=True)
    ]
    needs_cleaning = is_cleanable
    if any(is_cleanable) and pairing.has_text:
        effects = zip(is_cleanable, cleaning_effects(), strict=True)
        needs_cleaning = [
            cleanable and not abs(effect) < _HARMLESS_EFFECT for cleanable, effect in effects
        ]
    # A run that needs cleaning is checked for wrappers only once it has been cleaned.
    expected = leftovers.expected_texts(pairing)
    wrappers = [""] * len(pairing.runs)
    for row, run in enumerate(pairing.runs):
        if not needs_cleaning[row]:
            wrappers[row] = _wrapper(run, expected)
    misplaced: list[Misalignment | None] = [None] * len(pairing.runs)
    messages: dict[Code, str] = {}
    if pairing.has_text:
        check = AlignmentCheck(pairing.references or ())
        misplaced = [_misalignment(run, check) for run in pairing.runs]
        messages = {
            Code.MISALIGNED: _misaligned(pairing, check, misplaced),
            Code.STRAY_REFERENCE: _stray_reference(pairing, check),
            Code.REPEATED_OUTPUT: _repeated_outputs(pairing),
            Code.OTHER_SCRIPT: _other_scripts(pairing),
            Code.REFERENCE_AS_RUN: _references_as_runs(pairing),
        }
    warnings = [code.saying(text) for code, text in messages.items() if text]
    has_leftovers = [bool(names or in_references) for names in in_runs]
    flaws = list(map(_flaw, misplaced, wrappers, needs_cleaning, has_leftovers))
    wrapped, tokenised = _wrapped(pairing, wrappers), _tokenised(pairing)
    if unprocessed := sentences(
        _leftovers_message(pairing, noted[:-1], in_references), wrapped, tokenised
    ):
        is_serious = bool(tokenised) or Cause.UNPROCESSED in flaws
        warnings.append(Code.UNPROCESSED_TEXT.saying(unprocessed).graded(is_serious=is_serious))
    return TextReview(flaws, [*warnings, *_unicode_forms(pairing, in_another_form, flaws)])


def _misalignment(run: Run, check: AlignmentCheck) -> Misalignment | None:
    outputs = run.entries.outputs or ()
    return check.find(outputs) or (check.find_in_cut_text(outputs) if run.uncut else None)


def _flaw(
    misalignment: Misalignment | None, wrapper: str, needs_cleaning: bool, has_leftovers: bool
) -> Cause | None:
    # Outputs that fit no reference at all may be merely bad.
    if misalignment and misalignment.shift is not None:
        return Cause.MISALIGNED
    if wrapper:
        return Cause.UNPROCESSED
    if not needs_cleaning:
        return None
    return Cause.UNPROCESSED if has_leftovers else Cause.UNICODE_FORMS


def _wrapper(run: Run, expected: Sequence[str]) -> str:
    """Describe the extra text in a run's outputs, as the end of a sentence, or return ""."""
    if run.uncut:
        usual_length = sum(map(len, run.uncut.test_set.first_references))
        times = sum(map(len, run.given_outputs)) / max(usual_length, 1)
        if times > _LONGEST_CUT_TEXT:
            return f"are {times:.1f} times as long as the references, as an n-best list would be"
    return wrapper_in(run.given_outputs, expected)


def _wrapped(pairing: Pairing, wrappers: Sequence[str]) -> str:
    runs = zip(pairing.labels, wrappers, strict=True)
    cases = listed((f"those of {label} {wrapper}" for label, wrapper in runs if wrapper), 3, "; ")
    return cases and (
        f"Most outputs have extra text around the translation: {cases}. Remove the extra text."
    )


def cleaning_done(before: Pairing, after: Pairing) -> ResultWarning:
    changes = []
    for label, old, new in zip(before.labels, before.runs, after.runs, strict=True):
        if count := sum(map(operator.ne, old.given_outputs, new.given_outputs)):
            changes.append(f"{counted(count, 'line')} of {label}")
    if count := sum(map(operator.ne, before.references or (), after.references or ())):
        changes.append(f"{counted(count, 'line')} of the references")
    message = f"Cleaning changed {listed(changes, 8) or '0 lines'}."
    return Code.CLEANED.saying(message)


def left_out_references(names: Iterable[str]) -> ResultWarning:
    return Code.REFERENCE_AS_RUN.saying(
        f"{listed(names)} was left out, because its outputs are a copy of the reference. To "
        "compare it anyway, name its file and not its folder.",
    )


def _misaligned(
    pairing: Pairing, check: AlignmentCheck, found: Sequence[Misalignment | None]
) -> str:
    outputs = [run.entries.outputs or () for run in pairing.runs]
    first_references = [texts[0] if texts else None for texts in pairing.references or ()]
    if 2 * sum(map(operator.eq, first_references, pairing.sources or ())) > len(pairing):
        return "Most references are the same as their sources. Check which file is the reference."
    # One run in another language is a bad run. The reference is in doubt only if most runs are.
    are_foreign = check.are_foreign([texts for texts in outputs if texts != pairing.sources])
    are_all_astray = all(each and (each.shift is None or each.is_scattered) for each in found)
    if are_foreign or (len(found) > 1 and are_all_astray):
        return (
            f"The outputs of {listed(pairing.labels)} do not resemble the references. The "
            "references may belong to another test set or language, or be in another order. "
            "Check that you named the right reference file."
        )
    cases = [
        f"{label}: {_describe(pairing, misalignment)}"
        for label, misalignment in zip(pairing.labels, found, strict=True)
        if misalignment
    ]
    if not cases:
        return ""
    return listed(cases, 3, "; ") + (
        ". Misaligned lines make the scores too low, so restore the lines that were lost, added "
        "or reordered."
    )


def _stray_reference(pairing: Pairing, check: AlignmentCheck) -> str:
    """Return a warning if an extra reference does not fit the first reference, or else ""."""
    references = pairing.references or ()
    width = max(map(len, references))
    provenance = pairing.runs[0].provenance
    names = list(map(str, provenance.options.references)) if provenance else []
    if len(names) != width:
        names = [f"reference {number}" for number in range(1, width + 1)]
    for column in range(1, width):
        further = tuple(texts[column] if column < len(texts) else "" for texts in references)
        if check.are_foreign([further]) or check.find(further):
            return (
                f"{names[column]} does not resemble {names[0]}, so it may belong to another test "
                "set or language, or be in another order. Give each test set only the references "
                "that belong to it."
            )
    return ""


def _repeated_outputs(pairing: Pairing) -> str:
    """Return a warning if many different entries have the same output, or else "".

    Such an output is probably a program's error message.
    """
    cases = []
    for label, run in zip(pairing.labels, pairing.runs, strict=True):
        outputs = run.entries.outputs or ()
        long_ones = Counter(text for text in outputs if len(text.strip()) >= _SHORTEST_MESSAGE)
        for text, count in long_ones.most_common(1):
            is_common = count >= _SHARE_OF_MESSAGES * len(pairing)
            if count < _FEWEST_MESSAGES or not (is_common or _FAILURE_WORDS.search(text)):
                continue
            entries = [entry for entry, output in enumerate(outputs) if output == text]
            references = set(map(pairing.references_of, entries))
            if len(references) > 0.8 * count and not any(text in texts for texts in references):
                cases.append(f"{quoted(text)} for {count:,} in {label}")
    found = listed(cases, 3, "; ")
    return found and (
        "The same output appears for many different entries, so it may be an error message: "
        f"{found}. It is scored as if it were a translation. Translate those entries again."
    )


def _other_scripts(pairing: Pairing) -> str:
    usual = _scripts([texts[0] if texts else "" for texts in pairing.references or ()])
    if not usual:
        return ""
    in_another_script = []
    for label, run in zip(pairing.labels, pairing.runs, strict=True):
        if run.entries.outputs == pairing.sources:  # Copies of the source get a separate warning.
            continue
        scripts = _scripts(run.entries.outputs or ())
        if scripts and (scripts & usual).total() < _LEAST_SHARED_SCRIPT:
            in_another_script.append(label)
    labels = listed(in_another_script)
    return labels and (
        f"The outputs of {labels} are not in the references' script. Check that they are "
        "translations into the same language."
    )


def _scripts(texts: Sequence[str]) -> Counter[str]:
    """Return each script's share of a sample of the texts; empty if there is too little text."""
    sample = texts[:: len(texts) // _LINES_FOR_A_SCRIPT + 1]
    text = "".join(line[:_CHARACTERS_FOR_A_SCRIPT] for line in sample)
    return script_shares(text if len(text) >= 2 * _CHARACTERS_FOR_A_SCRIPT else "")


def _describe(pairing: Pairing, found: Misalignment) -> str:
    has_lines = all(run.is_plain_text or run.numbered_by_position for run in pairing.runs)
    noun = "line" if has_lines else "entry"
    start = f"from about {noun} {pairing.ids[found.start]}"
    if found.shift is None:
        return f"{start if found.start else 'throughout'}, the outputs do not fit their references"
    distance = f"{counted(abs(found.shift), noun)} {'below' if found.shift > 0 else 'above'}"
    if found.is_scattered:
        return (
            "some outputs fit other references better than their own. For example, "
            f"{noun} {pairing.ids[found.start]} fits the reference {distance}"
        )
    return (
        f"{start}, the outputs match the references {distance} better than the references on "
        "their own lines"
    )


def _leftovers_message(
    pairing: Pairing, in_runs: Sequence[Sequence[str]], in_references: Sequence[str]
) -> str:
    holders: dict[str, list[str]] = {}
    everyone = [*zip(pairing.labels, in_runs, strict=True), ("the references", in_references)]
    for label, names in everyone:
        for name in dict.fromkeys(names):
            holders.setdefault(name, []).append(label)
    found = "; ".join(f"{name} in {listed(labels)}" for name, labels in holders.items())
    return found and Message(
        f"The model or the tokenizer has left stray marks in the text: {found}. Use ",
        Option("clean"),
        " to remove them.",
    )


def _tokenised(pairing: Pairing) -> str:
    references = _sample([texts[0] for texts in pairing.references or () if texts])
    detached = _detached_share(references)
    shares = {
        label: _detached_share(_sample(run.entries.outputs or ()))
        for label, run in zip(pairing.labels, pairing.runs, strict=True)
    }
    if detached < 0.1 and (names := listed(name for name in shares if shares[name] > 0.7)):
        case = f"tokenised outputs in {names}, against untokenised references"
    elif detached > 0.7 and (names := listed(name for name in shares if shares[name] < 0.1)):
        case = f"tokenised references, against untokenised outputs in {names}"
    else:
        return ""
    return (
        f"The comparison has {case}, which lowers the scores. Detokenise the text before scoring "
        "it."
    )


def _unicode_forms(
    pairing: Pairing, counts: Sequence[int], flaws: Sequence[Cause | None]
) -> list[ResultWarning]:
    serious = [flaw is Cause.UNICODE_FORMS for flaw in flaws]
    named = serious if any(serious) else counts
    labels = listed(
        label for label, is_named in zip(pairing.labels, named, strict=True) if is_named
    )
    if not labels:
        return []
    message = Message(
        f"The references and the outputs of {labels} mix Unicode's NFC and NFD forms, so letters "
        "that look alike fail to match. Use ",
        Option("clean"),
        " to convert them all to NFC.",
    )
    return [Code.UNICODE_FORMS.saying(message).graded(is_serious=any(serious))]


def _sample(lines: Sequence[str]) -> str:
    return "\n".join(lines[:: len(lines) // _SAMPLED_LINES + 1])


def _detached_share(text: str) -> float:
    """Return the share of word-final full stops and commas that follow a space; NaN if under 3."""
    text = text.replace("\n", " ") + " "
    stops = sum(text.count(f"{stop} " if stop.isascii() else stop) for stop in _STOPS)
    if stops >= 3:
        return sum(text.count(f" {stop} ") for stop in _STOPS) / stops
    return math.nan


def _references_as_runs(pairing: Pairing) -> str:
    runs = zip(pairing.labels, pairing.runs, strict=True)
    names = listed(
        label
        for label, run in runs
        if is_reference(run.entries, pairing.references) and not run.is_a_rated_reference
    )
    return names and (
        f"The outputs of {names} are the reference itself, so a perfect score means nothing. "
        "Leave that run out, or score it against another reference."
    )
