"""Metrics that score one entry at a time, such as a model or the user's own function."""

import copy
import hashlib
from abc import abstractmethod
from collections.abc import Generator, Iterator, Mapping, MutableMapping, Sequence
from contextlib import closing
from math import isclose, nan
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Run, Scoring, Texts, is_blank
from mtsig_tui.data.scores import ErrorSpan, ScoreColumn, ScoringLog, Signature
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.metrics.base import Setup, Step, UnavailableError
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.mean import Mean
from mtsig_tui.metrics.scoring_warnings import MOST_FAILED
from mtsig_tui.metrics.segments import REFERENCES, SOURCE, News, Score, Segment, SegmentError
from mtsig_tui.phrases import quoted, suggestion
from mtsig_tui.records import replace

if TYPE_CHECKING:
    from mtsig_tui.metrics.store import ScoreStore

_FAILURES_TO_GIVE_UP = 10
_HOPELESS_SHARE = 3 * MOST_FAILED  # High enough that a few early failures do not reach it.
_SPOT_CHECKS = 8


class Scorer(Mean):
    """A metric that computes a score for each entry, and averages the scores.

    One instance lasts for a whole command, or as long as the app is open. `suited_to` makes a copy
    for each test set, and the copies do the scoring.
    """

    is_slow = True
    model = ""  # The trained model or the LLM that gives its scores, if one does.
    spec = ""  # The value of `--metric` that asks for this scorer, if there is one.
    is_stored = True  # Its scores go in the store, so its signature must name every setting.
    # It was asked for by a bare name such as `comet`, which may also mean a score in the files.
    prefers_stored_score = False
    is_metered = False  # Each score is a request to a server, so a large job needs approval.
    is_approved = False
    fields: Texts = ()  # The names of the entry's fields that it reads besides the texts.

    def __init__(self, info: MetricInfo, reads: Texts) -> None:
        """Make a scorer that reads the texts in `reads`: some of OUTPUT, REFERENCES and SOURCE.

        An entry that lacks one of them gets no score. With (), it reads whichever texts there are.
        """
        self.info = replace(info, reads=reads)
        self.reads = reads
        self.original = self

    @property
    @abstractmethod
    def signature(self) -> str: ...

    @abstractmethod
    def score_segments(
        self, segments: Sequence[Segment]
    ) -> Generator[Mapping[int, Score] | News, None, None]:
        """Yield each batch of scores as it finishes, keyed by position in `segments`.

        It may also yield `News`, or an empty batch to give the caller a chance to cancel.
        """

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def needs_references(self) -> bool:
        return REFERENCES in self.reads

    @property
    def stored_as(self) -> str:
        """The name under which the store keeps the scores. It may change during scoring."""
        return self.signature

    @property
    def inputs(self) -> list[Path]:
        """The user's files that the scorer reads, such as a prompt or a model."""
        return []

    def get_ready(self, store: "ScoreStore | None") -> Iterator[News]:
        """Do whatever must be done before the signature is known, such as downloading a model."""
        return iter(())

    def earlier_name(self) -> str:
        """Return the name under which earlier releases stored the scores, or "".

        Other metrics may have stored their scores under the same name.
        """
        return ""

    def approve(self) -> None:
        self.is_approved = True

    def close(self) -> None:
        """Release whatever scoring needed, such as a child process."""

    def suited_to(self, setup: Setup) -> Self:
        """Return a copy for one test set. Raise InputError if the runs lack what it reads."""
        pairing, title = setup.pairing, self.info.title
        if lacking := setup.lacking(lambda entries: entries.outputs):
            raise InputError(f"{title} needs translations, and there are none in {lacking}")
        if self.needs_references and not any(pairing.references or ()):
            raise InputError(f"{title} needs references; name them with ", Option("ref"))
        if SOURCE in self.reads and not pairing.sources:
            raise InputError(f"{title} needs the source texts; name them with ", Option("source"))
        for name in self.fields:
            if name.lower() not in pairing.fields:
                raise InputError(
                    f"{title} has a parameter {quoted(name)}, but the entries have no field of "
                    f"that name{suggestion(name, pairing.fields)}. A metric's parameters can be "
                    "output, reference, references, source, or a field of the entries"
                )
        suited = copy.copy(self)
        suited.info = replace(self.info, is_human=self.name in setup.human)
        suited.is_slow = self.original not in setup.computed
        return suited

    def prepare(self, setup: Setup) -> Generator[Step, None, None]:
        if self.original not in setup.computed:
            setup.computed[self.original] = yield from _columns(self, setup.pairing, setup.store)
        self.computed = setup.computed[self.original]
        self.take(self.computed, setup)
        log = self.computed[0].log
        if log and log.stored_as != str(self.info.signature):
            self.info = replace(self.info, stored_as=log.stored_as)

    def requests(self, setup: Setup) -> set[bytes]:
        if not self.is_metered or self.original in setup.computed:
            return set()
        for _ in self.get_ready(setup.store):
            pass
        segments, _rows = _distinct(self, setup.pairing)
        keys = _keys(self.stored_as, segments)
        return set(keys).difference(setup.store.get(keys) if setup.store else ())


Scorers = MutableMapping[str, Scorer]  # Keyed by the name under which each was asked for.


class Recalled(Scorer):
    """A saved comparison's metric, which may read the store but never runs anything."""

    def __init__(self, saved: MetricInfo) -> None:
        super().__init__(replace(saved, shown_as="", digits=None), saved.reads or ())
        self._saved = saved

    @property
    def signature(self) -> str:
        return self._saved.signature.settings

    @property
    def stored_as(self) -> str:
        return self._saved.stored_as or self.signature

    def score_segments(
        self, segments: Sequence[Segment]
    ) -> Generator[Mapping[int, Score], None, None]:
        raise UnavailableError(
            f"{self.name} (not in the score store; ask for it with ", Option("metric"), ")"
        )


def _columns(
    scorer: Scorer, pairing: Pairing, store: "ScoreStore | None"
) -> Generator[Step, None, list[ScoreColumn]]:
    """Score every run, yielding the progress, and return a column of scores for each run."""
    segments, rows = _distinct(scorer, pairing)
    for news in scorer.get_ready(store):
        yield Step(0, len(segments), news.text)
    try:
        scores = yield from _stored_or_computed(
            scorer, segments, store if scorer.is_stored else None
        )
        _require_one_kind(scores)
    except SegmentError as error:
        run = next(run for run, positions in enumerate(rows) if error.position in positions)
        entry = pairing.ids[rows[run].index(error.position)]
        where = f"on entry {entry} of {pairing.labels[run]}"
        raise InputError(f"{scorer.name}, {where}, {error}") from error.__cause__
    scores.append(Score(None))  # At -1, for the entries that cannot be scored.
    columns = []
    seen: set[int] = set()
    for positions in rows:
        tokens = sum(scores[position].tokens for position in set(positions) - seen)
        columns.append(_column(scorer, [scores[position] for position in positions], tokens))
        seen.update(positions)
    return columns


def _distinct(scorer: Scorer, pairing: Pairing) -> tuple[list[Segment], list[list[int]]]:
    """Return the distinct segments, and for each run the position of each entry's segment.

    The position is -1 for an entry that cannot be scored.
    """
    position_of: dict[Segment | None, int] = {None: -1}
    rows = []
    for run in pairing.runs:
        segments = _segments(scorer, pairing, run)
        rows.append([position_of.setdefault(segment, len(position_of) - 1) for segment in segments])
    return [segment for segment in position_of if segment], rows


def _segments(scorer: Scorer, pairing: Pairing, run: Run) -> Iterator[Segment | None]:
    """Yield each entry of a run as a segment, or None if it lacks a text that the scorer needs."""
    # A blank is the empty text here, even in a report that calls it EMPTY for chrF.
    outputs = run.scored_outputs() if run.scoring is Scoring.HARNESS else run.entries.outputs
    reads = scorer.reads or (REFERENCES, SOURCE)
    references = pairing.references if REFERENCES in reads else None
    sources = pairing.sources if SOURCE in reads else None
    # A field may differ between the systems, as their post-edits do.
    fields = {name: _field_of(run, name.lower(), pairing) for name in scorer.fields}
    for entry, output in enumerate(outputs or ()):
        lacks_reference = references and not references[entry]
        lacks_source = sources and is_blank(sources[entry])
        if scorer.reads and (lacks_reference or lacks_source):
            yield None
        else:
            yield Segment(
                "" if is_blank(output) else output,
                references[entry] if references else (),
                sources[entry] if sources else "",
                tuple((name, texts[entry]) for name, texts in fields.items()),
            )


def _field_of(run: Run, name: str, pairing: Pairing) -> Texts:
    """Return the run's values of a field or, if it lacks the field, the other runs' values.

    Raise InputError if it lacks the field and the other runs disagree.
    """
    if name in run.entries.fields:
        return run.entries.fields[name]
    columns = {other.entries.fields[name] for other in pairing.runs if name in other.entries.fields}
    if len(columns) > 1:
        raise InputError(
            f"{run.where} has no field {quoted(name)}, which the metric needs. Add the field to "
            "that file"
        )
    return columns.pop()


def _stored_or_computed(
    scorer: Scorer, segments: Sequence[Segment], store: "ScoreStore | None"
) -> Generator[Step, None, list[Score]]:
    """Return each segment's score, computing only those that are not in the store."""
    fresh: dict[int, Score] = {}
    if store and scorer.earlier_name():
        yield from _adopt_earlier_scores(scorer, segments, store, fresh)
    while True:
        name = scorer.stored_as
        scores = _in_store(name, segments, store) | fresh
        missing = [n for n in range(len(segments)) if n not in scores]
        yield from _compute(scorer, segments, missing, store, fresh)
        # If the name changed, the server runs another model, so the stored scores do not apply.
        if scorer.stored_as == name:
            scores |= fresh
            return [scores[n] for n in range(len(segments))]


def _in_store(
    name: str, segments: Sequence[Segment], store: "ScoreStore | None"
) -> dict[int, Score]:
    """Return the scores that are stored under `name`, keyed by position in `segments`."""
    if store is None:
        return {}
    keys = _keys(name, segments)
    stored = store.get(sorted(keys))
    return {n: Score(*stored[key]) for n, key in enumerate(keys) if key in stored}


def _save(
    name: str, segments: Sequence[Segment], scores: Mapping[int, Score], store: "ScoreStore | None"
) -> None:
    """Save the scores in the store under `name`, except the failures."""
    kept = {n: score for n, score in scores.items() if not score.failure}
    if store and kept:
        keys = _keys(name, [segments[n] for n in kept])
        store.put(dict(zip(keys, kept.values(), strict=True)))


def _compute(
    scorer: Scorer,
    segments: Sequence[Segment],
    wanted: Sequence[int],
    store: "ScoreStore | None",
    scores: dict[int, Score],
) -> Iterator[Step]:
    """Score the segments at the `wanted` positions, and add them to `scores` and to the store."""
    if not wanted:
        return
    yield Step(0, len(wanted))
    # If nearly all scores are known, the rest may be entries that always fail, so do not give up.
    is_a_retry = len(wanted) <= MOST_FAILED * len(segments)
    n_done = 0
    failures = list[str]()
    try:
        with closing(scorer.score_segments([segments[n] for n in wanted])) as batches:
            for batch in batches:
                news = ""
                found: dict[int, Score] = {}
                if isinstance(batch, News):
                    news = batch.text
                else:
                    found = {wanted[n]: score for n, score in batch.items()}
                _save(scorer.stored_as, segments, found, store)
                scores.update(found)
                n_done += len(found)
                failures += filter(None, (score.failure for score in found.values()))
                has_many_failures = len(failures) >= min(_FAILURES_TO_GIVE_UP, len(segments))
                is_hopeless = has_many_failures and len(failures) > _HOPELESS_SHARE * n_done
                if is_hopeless and not is_a_retry:
                    raise InputError(
                        f"{scorer.info.judge} gave no score for {len(failures):,} of {n_done:,} "
                        "entries, so mtsig stopped asking it. Use a stronger model, or change "
                        f"the prompt. On one of those entries, {failures[0]}"
                    )
                yield Step(n_done, len(wanted), news)
    except SegmentError as error:
        error.position = wanted[error.position]
        raise


def _adopt_earlier_scores(
    scorer: Scorer, segments: Sequence[Segment], store: "ScoreStore", fresh: dict[int, Score]
) -> Iterator[Step]:
    """Copy the scores under the scorer's earlier name to its present name, if they are right.

    Another metric may have used the earlier name, so a few scores are computed again, added to
    `fresh`, and compared.
    """
    current = _in_store(scorer.stored_as, segments, store)
    earlier = _in_store(scorer.earlier_name(), segments, store)
    offered = {n: score for n, score in earlier.items() if n not in current}
    checked = list(offered)[:: len(offered) // _SPOT_CHECKS + 1]
    yield from _compute(scorer, segments, checked, None, fresh)
    if all(_agree(offered[n], fresh[n]) for n in checked):
        _save(scorer.stored_as, segments, offered, store)
    _save(scorer.stored_as, segments, fresh, store)


def _agree(one: Score, other: Score) -> bool:
    if one.value is None or other.value is None:
        return one.value is other.value
    return one.total == other.total and isclose(one.value, other.value, rel_tol=1e-5)


def _keys(signature: str, segments: Sequence[Segment]) -> list[bytes]:
    """Return each segment's key in the score store. Keys are saved, so they must never change."""
    keys = []
    for segment in segments:
        texts = (signature, segment.output, segment.source, *segment.references)
        texts += tuple(f"\0{name}={text}" for name, text in segment.fields)
        text = f"{list(map(len, texts))}{''.join(texts)}"
        keys.append(hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()[:16])
    return keys


def _require_one_kind(scores: Sequence[Score]) -> None:
    """Raise SegmentError if some scores are plain numbers and others are (hits, total)."""
    first_of_kind: dict[bool, int] = {}
    for position, score in enumerate(scores):
        if score.value is not None:
            first_of_kind.setdefault(score.total is None, position)
    if len(first_of_kind) > 1:
        problem = (
            "returned a number for some entries and (hits, total) for others. Return the same "
            "kind for all"
        )
        raise SegmentError(max(first_of_kind.values()), problem)


def _column(scorer: Scorer, scores: Sequence[Score], tokens: int) -> ScoreColumn:
    totals = None
    if any(score.total is not None for score in scores):
        totals = [nan if score.total is None else score.total for score in scores]
    values = [nan if score.value is None else score.value for score in scores]
    spans = None
    if any(score.errors is not None for score in scores):
        spans = [_error_spans(score) for score in scores]
    log = ScoringLog(
        n_cut=sum(score.is_cut for score in scores),
        n_failed=sum(bool(score.failure) for score in scores),
        tokens=tokens,
        is_computed=True,
        stored_as=scorer.stored_as,
        is_user_named=scorer.info.is_user_named,
        judge=scorer.info.judge,
    )
    signature = Signature(scorer.signature, model=scorer.model)
    return ScoreColumn(values, totals, spans, scorer.info.direction, signature, log)


def _error_spans(score: Score) -> tuple[ErrorSpan, ...]:
    return tuple(ErrorSpan(*error) for error in score.errors or ())
