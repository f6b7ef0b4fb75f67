"""What the Runs screen says about the highlighted row."""

from collections.abc import Iterator
from pathlib import Path

from textual.content import Content

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.metrics.registry import score_columns
from mtsig_tui.paths import real_path
from mtsig_tui.phrases import counted, listed
from mtsig_tui.present import wording
from mtsig_tui.readers.discovery import BrokenFile, TextFile
from mtsig_tui.readers.formats.harness import run_time
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.runs.model import ReadOptions, Run
from mtsig_tui.tui import text
from mtsig_tui.tui.listing import Listed
from mtsig_tui.tui.widgets.pane import Pane, excerpt, labelled

_SAMPLES = 3
_WIDE = 70  # Such a pane lies under the list, where lines are scarce.


class Preview(Pane):
    def show_item(self, item: Listed, scores: Comparison | None, options: ReadOptions) -> None:
        match item.found:
            case Run() as run:
                lines = [*_facts(run, scores), *_samples(run, self.text_width)]
            case SavedResult():
                lines = [text.joined("A saved comparison."), text.key_hints(("enter", "opens it"))]
            case TextFile(path):
                lines = list(_text_file(path, options))
            case BrokenFile(path, reason):
                lines = [text.styled(reason.removeprefix(f"{path}: "), text.BAD)]
        where = text.styled(Path(item.key).name, text.MUTED)
        self.show([*lines, "", where], item.label)


def _facts(run: Run, scores: Comparison | None) -> Iterator[Content]:
    entries = run.entries
    languages = " → ".join(
        filter(None, [run.source_language, run.target_language or run.target_code])
    )
    errors = counted(entries.n_errors, "error") if entries.errors else ""
    facts = [languages, counted(len(entries), "entry"), errors, run_time(run), *run.traits.values()]
    yield text.styled(" · ".join(filter(None, facts)))
    if scores and not entries.outputs:
        yield from (
            text.joined(f"{m.title} {wording.own_score(scores, m, 0)}") for m in scores.metrics
        )
    elif stored := dict.fromkeys(
        name.partition(".")[0] if name in run.plugin_scores else name
        for name in score_columns([run])
    ):
        yield text.styled(f"Also scored: {listed(stored)}", text.MUTED)


def _samples(run: Run, width: int) -> Iterator[Content]:
    entries = run.entries
    # Spread over the test set, whose first line is often a title or a canary.
    spread = dict.fromkeys(len(entries) * (n + 1) // (_SAMPLES + 1) for n in range(_SAMPLES))
    for number, entry in enumerate(spread if entries.outputs else ()):
        references = entries.references[entry] if entries.references else ()
        yield from [Content()] * bool(number or width < _WIDE)
        for label, sample in (
            ("src", entries.sources[entry] if entries.sources else ""),
            ("ref", next(iter(references), "")),
            ("out", entries.outputs[entry] if entries.outputs else ""),
        ):
            if sample:
                yield from labelled(
                    text.styled(f"{label} ", text.MUTED), Content(excerpt(sample, 400)), width
                )


def _text_file(path: Path, options: ReadOptions) -> Iterator[Content]:
    if real_path(path) in map(real_path, options.references):
        yield text.styled("This is a reference.", text.GOOD)
        yield text.key_hints(("r", "unmarks it"))
    elif real_path(path) in map(real_path, options.companions):
        yield text.joined("The runs take their sources or documents from this file.")
    else:
        yield text.joined("Plain text is scored against a reference. If this file is the one:")
        yield text.key_hints(("r", "marks it"))
