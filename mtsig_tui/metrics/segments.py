"""What a model, an LLM or a user's function is given for each entry, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

OUTPUT = "output"
REFERENCES = "references"
SOURCE = "source"
HEARTBEAT_SECONDS = 0.1  # How long work may go without a chance to cancel it.


@dataclass(frozen=True, slots=True)
class Segment:
    """One entry of one system, as a metric sees it. A text that the metric does not need is empty.

    Attributes
    ----------
    output
        The system's translation. A blank one is "".
    references
        The entry's references, the main one first.
    source
        The text that was translated.
    fields
        The entry's other fields that the metric needs, as pairs of a name and its text.

    Examples
    --------
    >>> Segment("Guten Tag", references=("Hallo",)).source
    ''
    """

    output: str
    references: tuple[str, ...] = ()
    source: str = ""
    fields: tuple[tuple[str, str], ...] = ()


class Score(NamedTuple):
    """One segment's score: a number or, with a `total`, a number of hits.

    The score store saves the fields by position, so their order must not change.
    """

    value: float | None
    total: float | None = None
    is_cut: bool = False  # A text was longer than the model reads.
    errors: Sequence[tuple[str, str, str]] | None = None  # Each a span, a category and a severity.
    tokens: int = 0
    failure: str = ""  # Why there is no score. A failure is not stored, so it is tried again.


class News(NamedTuple):
    """A message to show to the user at once. An empty one only gives a chance to cancel."""

    text: str = ""


class SegmentError(Exception):
    """A scorer failed on the segment at this position."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position
