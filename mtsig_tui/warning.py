"""Every kind of warning, with its grade."""

from enum import Enum, StrEnum, auto
from typing import Self

from mtsig_tui.messages import Message, Option
from mtsig_tui.records import Record, replace


class Grade(Enum):
    WARNING = auto()  # The problem could change a conclusion.
    NOTE = auto()  # No conclusion could change, so a note is shown only on request.


class Code(StrEnum):
    grade: Grade

    def __new__(cls, code: str, grade: Grade = Grade.WARNING) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.grade = grade
        return member

    # About which entries and systems are compared.
    ENTRIES_EXCLUDED = "entries_excluded"
    SCORES_MISSING = "scores_missing"
    SET_ASIDE = "set_aside"
    NOT_TESTABLE = "not_testable"
    REFERENCE_AS_RUN = "reference_as_run"

    # About the texts.
    MISALIGNED = "misaligned"
    UNPROCESSED_TEXT = "unprocessed_text"
    UNICODE_FORMS = "unicode_forms"
    STRAY_REFERENCE = "stray_reference"
    OTHER_SCRIPT = "other_script"
    ERRORED_ENTRIES = "errored_entries"
    BLANK_OUTPUTS = "blank_outputs"
    BLANK_REFERENCES = "blank_references"
    IDENTICAL_OUTPUTS = "identical_outputs"
    REPEATED_OUTPUT = "repeated_output"
    SOURCE_COPIES = "source_copies"
    CLEANED = "cleaned", Grade.NOTE

    # About a metric.
    TOKENIZER = "tokenizer", Grade.NOTE
    SHORT_TEXTS = "short_texts"
    FEW_WORD_BIGRAMS = "few_word_bigrams"
    FAULTS_NOT_CHECKED = "faults_not_checked"
    STORED_SCORE_DIFFERS = "stored_score_differs"
    SIGNATURES_DIFFER = "signatures_differ"
    COMET_MODELS = "comet_models"
    COMET_LANGUAGE = "comet_language"
    COMET_UNAVAILABLE = "comet_unavailable"
    TRUNCATED = "truncated"
    UNSCORED = "unscored"
    JUDGES_ITSELF = "judges_itself"
    STORE_UNUSABLE = "store_unusable"

    # About people's scores.
    METRICS_DISAGREE = "metrics_disagree"
    DIRECTION_UNKNOWN = "direction_unknown"
    UNFINISHED = "unfinished"
    FEW_RATINGS = "few_ratings"

    # About the tests.
    TOO_FEW_ENTRIES = "too_few_entries"
    SMALL_SAMPLE = "small_sample"
    ONE_REPEAT = "one_repeat"
    IDENTICAL_REPEATS = "identical_repeats"
    COLLAPSED_REPEAT = "collapsed_repeat"

    # About a table.
    MISSING_CELLS = "missing_cells"
    NOT_AVERAGED = "not_averaged"
    SETS_UNALIGNED = "sets_unaligned"

    # About the gate.
    SETS_NOT_JUDGED = "sets_not_judged"
    PEOPLE_NOT_JUDGED = "people_not_judged"

    def saying(self, *parts: str | Option) -> "ResultWarning":
        """Return a warning of this kind, whose message is made of `parts`."""
        return ResultWarning(self.value, Message(*parts), minor=self.grade is Grade.NOTE)


class ResultWarning(Record):
    code: str  # A `Code`'s value. A saved file may have a code from another release.
    message: str
    minor: bool = False

    def graded(self, *, is_serious: bool) -> "ResultWarning":
        """Return a copy that is serious or minor as given, whatever its code's usual grade."""
        return replace(self, minor=not is_serious)
