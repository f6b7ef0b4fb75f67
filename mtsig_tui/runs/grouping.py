"""Sorting runs into test sets, which are known by their ids and references, not their names."""

from dataclasses import dataclass

from mtsig_tui.runs.model import Run
from mtsig_tui.runs.pairing import identifying_texts, same_text


@dataclass(eq=False)
class RunGroup:
    """The runs on one test set."""

    texts: dict[str, object]  # By id: what identifies the entry, in the first run seen.
    runs: list[Run]

    @property
    def name(self) -> str:
        first = self.runs[0]
        folder = first.origin.file.path.parent.name if first.origin else ""
        return next((run.test_set for run in self.runs if run.test_set), folder or "test set")

    @property
    def language(self) -> str:
        return next((run.target_language for run in self.runs if run.target_language), "")

    @property
    def n_entries(self) -> int:
        return max(len(run.entries) for run in self.runs)

    def accepts(self, texts: dict[str, object]) -> bool:
        """Pairing's own rule: some ids are shared, and at most half of those differ in text."""
        if texts == self.texts:
            return True
        shared = texts.keys() & self.texts.keys()
        differing = sum(not same_text(texts[key], self.texts[key]) for key in shared)
        return bool(shared) and 2 * differing <= len(shared)


def entry_texts(run: Run) -> dict[str, object]:
    ids = run.entries.ids
    [column] = identifying_texts([run.entries])
    return dict(zip(ids, column or [None] * len(ids), strict=True))
