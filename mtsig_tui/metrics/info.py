"""The description of a metric that is kept in a result."""

from mtsig_tui.data.model import Texts
from mtsig_tui.data.scores import Direction, Signature
from mtsig_tui.records import PartlyCompared, field


class MetricInfo(PartlyCompared):
    """A metric's name, title, direction, signature and other traits, as a result keeps them.

    Code that runs after the scoring reads these traits from here, instead of deriving them from the
    name. A rule for one particular metric, such as COMET, chrF or TER, does compare `name`.
    """

    UNCOMPARED = ("is_guessed", "shown_as", "digits")

    name: str
    usual_title: str = ""
    direction: Direction = None
    signature: Signature = field(default_factory=Signature)
    tested_by: str = ""  # The tool that gives its p-value, if mtsig gives none.
    is_rate: bool = False  # On a scale of 0 to 1, as opposed to points.
    is_human: bool = False
    is_plugin: bool = False  # One of a harness plugin's values, which can be dozens.
    is_user_named: bool = False  # The user chose the name, so it implies nothing about the metric.
    is_guessed: bool = False  # It was guessed to be a score, and may be some other number.
    says_little: bool = False  # It is a weak sign of quality, so it counts only if asked for.
    weighs_length: bool = False  # It penalises short outputs about as BLEU's brevity penalty does.
    counts_faults: bool = False
    downloads: bool = False  # It fetches a file from the network the first time.
    note: str = ""

    # These four apply only to a metric that was computed entry by entry.
    reads: Texts | None = None  # The texts that it reads, which key each score in the score store.
    stored_as: str = ""  # Its name in the score store, if that differs from its signature.
    judge: str = ""  # The LLM that gave the scores.
    tokens: int = 0  # The number of tokens that the LLM used.

    shown_as: str = ""  # The title as its file spells it, or as the user renamed it.
    digits: int | None = None

    @property
    def title(self) -> str:
        return self.shown_as or self.usual_title or self.name

    @property
    def has_p_value(self) -> bool:
        """Whether mtsig gives a p-value. If not, a gap is significant if its CI excludes 0."""
        return not self.tested_by

    @property
    def sign(self) -> int:
        """The factor that makes a larger score better: -1 if lower is better, and otherwise 1."""
        return -1 if self.direction == "lower" else 1
