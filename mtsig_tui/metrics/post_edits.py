"""How much people had to change each system's outputs: HTER, and the share left unedited."""

from collections.abc import Generator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.data.model import is_blank, present
from mtsig_tui.data.scores import ScoreColumn, Signature
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics.base import BuiltIn, Setup, Step
from mtsig_tui.metrics.counting import count_texts
from mtsig_tui.metrics.languages import CHINESE, JAPANESE, special_script
from mtsig_tui.metrics.registry import HTER, UNEDITED, described
from mtsig_tui.metrics.ter import Ter


class _AgainstPostEdits(BuiltIn):
    """A metric that compares each run's outputs with that run's post-edits.

    An entry counts only if it was post-edited in every run, so that the runs stay paired.
    """

    @classmethod
    def skip_reason(cls, name: str, setup: Setup) -> str:
        lacking = setup.lacking(lambda entries: entries.outputs and any(entries.post_edits or ()))
        if lacking:
            return Message(f"no post-edits for {lacking}; name them with ", Option("post-edits"))
        runs = [run.entries for run in setup.pairing.runs]
        share_post_edits = len({run.post_edits for run in runs}) == 1
        if share_post_edits and len({run.outputs for run in runs}) > 1:
            return Message(
                "the systems were given the same post-edits, but each needs the corrections of "
                "its own outputs. Use a pattern with {system}. If the text is a reference that "
                "they share, name it with ",
                Option("ref"),
            )
        return ""

    def gaps(self, setup: Setup) -> NDArray[np.bool_]:
        return np.array(
            [list(map(is_blank, run.entries.post_edits or ())) for run in setup.pairing.runs]
        )


class Hter(_AgainstPostEdits):
    """TER against each run's post-edits. A row holds the edits, the post-edit's length, and 1."""

    width = 3

    def __init__(self, is_asian: bool) -> None:
        self._ter = Ter(is_asian, frozenset({1}))
        self.info = described(
            HTER, signature=Signature(f"ref:post-edits|{self._ter.info.signature}")
        )

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        post_edits = [run.entries.post_edits or () for run in setup.pairing.runs]
        return cls(special_script(post_edits) in (CHINESE, JAPANESE))

    def prepare(self, setup: Setup) -> Generator[Step, None, None]:
        if self.info in setup.computed:
            return
        columns = []
        for done, run in enumerate(setup.pairing.runs):
            references = [present([text]) for text in run.entries.post_edits or ()]
            counting = count_texts([self._ter], [run.scored_outputs()], references)
            try:
                while True:
                    next(counting)
                    yield Step(done, len(setup.pairing.runs))
            except StopIteration as finished:
                [[rows]] = finished.value
            finally:
                counting.close()
            columns.append(ScoreColumn(rows[:, 0], totals=rows[:, 1]))
        setup.computed[self.info] = columns

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        columns = setup.computed[self.info]
        rows = np.array([[each.values, each.totals, np.ones(len(each.values))] for each in columns])
        is_scored = ~self.gaps(setup).any(axis=0)
        return np.ascontiguousarray((rows * is_scored).swapaxes(1, 2))

    def formula(self, sums: Floats) -> Floats:
        return self._ter.formula(sums)


class Unedited(_AgainstPostEdits):
    """The share of the outputs that the post-editor left unchanged, apart from white space.

    A row holds whether the output is unchanged, and whether the entry counts.
    """

    info = described(UNEDITED, signature=Signature("ref:post-edits|space:ignored"))
    width = 2

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        return cls()

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        is_unedited = []
        for run in setup.pairing.runs:
            pairs = zip(run.scored_outputs(), run.entries.post_edits or (), strict=True)
            is_unedited.append([output.split() == edited.split() for output, edited in pairs])
        is_scored = np.broadcast_to(~self.gaps(setup).any(axis=0), np.shape(is_unedited))
        return np.stack([np.array(is_unedited) & is_scored, is_scored], axis=-1, dtype=np.float64)

    def formula(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])
