"""What a result keeps of a metric."""

from mtsig_tui.data.model import Texts
from mtsig_tui.data.scores import Direction, Signature
from mtsig_tui.records import PartlyCompared, field


class MetricInfo(PartlyCompared):
    """Whatever comes after the scoring asks this, and never goes by the name."""

    UNCOMPARED = ("is_guessed", "shown_as", "digits")

    name: str
    usual_title: str = ""
    direction: Direction = None
    signature: Signature = field(default_factory=Signature)
    tested_by: str = ""  # The tool that gives its p-value, if mtsig gives none.
    is_rate: bool = False  # On a scale of 0 to 1, as opposed to points.
    is_human: bool = False
    is_plugin: bool = False  # One of a harness plugin's values, which can be dozens.
    is_user_named: bool = False  # The user named it, so the name says nothing of what it is.
    is_guessed: bool = False  # A number that may be no score.
    says_little: bool = False  # Of quality, so it counts only if it is asked for.
    weighs_length: bool = False  # A short run loses about what BLEU's brevity penalty takes.
    counts_faults: bool = False
    downloads: bool = False  # It fetches a file from the network the first time.
    note: str = ""

    # Of a metric that was computed entry by entry.
    reads: Texts | None = None  # The texts by which the score store knows each score.
    stored_as: str = ""  # In the score store, if not under its signature.
    judge: str = ""  # The LLM that gave the scores.
    tokens: int = 0  # That the LLM used.

    shown_as: str = ""  # As its file spells it, or as renamed.
    digits: int | None = None

    @property
    def title(self) -> str:
        return self.shown_as or self.usual_title or self.name

    @property
    def has_p_value(self) -> bool:
        """Without one, a gap counts as significant if its interval leaves out 0."""
        return not self.tested_by

    @property
    def sign(self) -> int:
        """What to multiply by so that larger is better (or, with no direction, just higher)."""
        return -1 if self.direction == "lower" else 1
