"""The metric that asks an LLM to judge each translation."""

import hashlib
import queue
import random
import re
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.metrics.base import Setup
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.language_names import pair_in
from mtsig_tui.metrics.llm_prompt import (
    OUR_REMINDER,
    READABLE_ANSWERS,
    SOURCE_LANGUAGE,
    TARGET_LANGUAGE,
    Prompt,
)
from mtsig_tui.metrics.llm_server import RejectedError, Reply, Server, UnusableError, checked_url
from mtsig_tui.metrics.registry import described
from mtsig_tui.metrics.scorer import Scorer
from mtsig_tui.metrics.segments import (
    HEARTBEAT_SECONDS,
    OUTPUT,
    REFERENCES,
    SOURCE,
    News,
    Score,
    Segment,
)
from mtsig_tui.options.models import ModelOptions
from mtsig_tui.phrases import quoted
from mtsig_tui.records import replace

if TYPE_CHECKING:
    from mtsig_tui.metrics.store import ScoreStore

_MOST_ANSWERS = 3
_WORDS_OF_REFUSAL = "support|allow|accept|permit|invalid|unknown|unrecogni|deprecat|must be|only"
_REFUSALS = {
    "temperature": f"temperature.*({_WORDS_OF_REFUSAL})|({_WORDS_OF_REFUSAL}).*temperature",
    "response_format": "response.format|json.schema",
}
_LANGUAGE_FLAGS = {SOURCE_LANGUAGE: "source-lang", TARGET_LANGUAGE: "target-lang"}
# Each match is at least one token: no token spans two words, or over three characters of Chinese
# or Japanese.
_AT_LEAST_A_TOKEN = re.compile(r"[\u3040-\u9fff]{1,3}|[^\s\u3040-\u9fff]+")
_USUAL_CONTEXTS = (2048, 4096, 8192)


class ServedModel:
    """What is known of the model on a server: its names, and the settings that it refuses.

    The score store keeps this from one command to the next.
    """

    def __init__(self, identity: str) -> None:
        self._key = hashlib.sha256(f"judge|{identity}".encode()).digest()[:16]
        self._store: ScoreStore | None = None
        self._lock = threading.Lock()
        self._listed_name = ""  # The model that the server lists, if it lists exactly one.
        self._last_reply_name = ""  # The model's name in the latest reply, to any command.
        self._current_name = ""  # The model's name in the replies since `renew` was called.
        self.refused: set[str] = set()  # Settings that the server refused, so they are not sent.

    @property
    def names(self) -> list[str]:
        """The server's names for the model. Either may be an alias, later reused for another."""
        return list(dict.fromkeys(filter(None, [self._listed_name, self._last_reply_name])))

    def renew(self, store: "ScoreStore | None", listed: str) -> None:
        """Load what the store knows, and discard it if the server lists a different model."""
        self._store = store
        self._current_name = ""
        if store and (known := store.get([self._key]).get(self._key)):
            self._listed_name, self._last_reply_name, refused = known
            self.refused = set(refused)
        if listed and listed != self._listed_name:
            self._listed_name = listed
            self._last_reply_name = ""
            self.refused = set()
            self._remember()

    def record_reply(self, model: str) -> None:
        """Record the model named in a reply. Raise InputError if it changes during scoring."""
        if not model:
            return
        with self._lock:
            self._current_name = self._current_name or model
            if model != self._current_name:
                raise InputError(
                    f"the server answered first as the model {quoted(self._current_name)} and "
                    f"then as {quoted(model)}, and the scores of two models cannot be mixed. If "
                    "both names mean the same model, give it one name with ",
                    Option("llm-id"),
                )
            if model != self._last_reply_name:
                self._last_reply_name = model
                self._remember()

    def record_refusal(self, setting: str) -> None:
        """Record that the server refused a setting."""
        with self._lock:
            self.refused = self.refused | {setting}
            self._remember()

    def _remember(self) -> None:
        # A refused schema is not saved: asking again is free, and does not affect the signature.
        if self._store:
            refused = sorted(self.refused & {"temperature"})
            self._store.put({self._key: [self._listed_name, self._last_reply_name, refused]})


class Judge(Scorer):
    """A scorer that asks an LLM on a server to rate each translation from 0 to 100."""

    is_metered = True

    def __init__(self, model: str, name: str, options: ModelOptions) -> None:
        self.model = model
        self._options = options
        self.is_approved = options.yes
        self._prompt = Prompt.read(options.llm_prompt) if options.llm_prompt else Prompt()
        shown = {SOURCE: True, REFERENCES: options.llm_reference}
        if self._prompt.is_template:
            slots = self._prompt.slots
            shown = {SOURCE: "source" in slots, REFERENCES: "reference" in slots}
            if options.llm_reference and not shown[REFERENCES]:
                raise InputError(
                    f"{options.llm_prompt}: ",
                    Option("llm-reference"),
                    " has no effect unless the prompt has the placeholder {reference}. Add it to "
                    "the prompt",
                )
        info = described("llm") if name in ("", "llm") else MetricInfo(name, is_user_named=True)
        shown_texts = [text for text in (REFERENCES, SOURCE) if shown[text]]
        reads = (OUTPUT, *shown_texts)
        super().__init__(replace(info, direction="higher", judge=model), reads)
        if options.llm_url:
            checked_url(options.llm_url)
        self._languages: dict[str, str] = {}
        self._served_models: dict[str, ServedModel] = {}  # Shared by the `suited_to` copies.

    @property
    def stored_as(self) -> str:
        parts = ["llm", f"model:{self.model}"]
        if not self._options.llm_id:
            parts.append(f"url:{checked_url(self._options.llm_url).base.partition('://')[2]}")
            parts += [f"served:{name}" for name in self._served_model.names if name != self.model]
        elif self._options.llm_id != self.model:
            parts.append(f"id:{self._options.llm_id}")
        source = self._languages.get(SOURCE_LANGUAGE)
        target = self._languages.get(TARGET_LANGUAGE, "")
        languages = target or "unknown"
        if source:
            languages = f"{source}>{target}"
        parts += [f"prompt:{self._prompt.digest}", f"refs:{int(REFERENCES in self.reads)}"]
        return "|".join([*parts, f"langs:{languages}"])

    @property
    def signature(self) -> str:
        if "temperature" in self._served_model.refused:
            return f"{self.stored_as}|temperature:default"
        return self.stored_as

    @property
    def inputs(self) -> list[Path]:
        return [self._options.llm_prompt] if self._options.llm_prompt else []

    def suited_to(self, setup: Setup) -> Self:
        suited = super().suited_to(setup)
        runs = setup.pairing.runs
        source, target = pair_in(max(run.test_set for run in runs))
        source = max(run.source_language for run in runs) or source
        target = max(run.target_language or run.target_code for run in runs) or target
        languages = {
            SOURCE_LANGUAGE: self._options.source_lang or source,
            TARGET_LANGUAGE: setup.target_lang or target,
        }
        for role, name in languages.items():
            if role in self._prompt.slots and not name:
                raise InputError(
                    f"{self._options.llm_prompt}: the prompt mentions the "
                    f"{role.replace('_', ' ')}, but the runs do not say what it is. Add ",
                    Option(_LANGUAGE_FLAGS[role], "NAME"),
                )
        suited._languages = {role: name for role, name in languages.items() if name}
        return suited

    def get_ready(self, store: "ScoreStore | None") -> Iterator[News]:
        listed = ""
        if not self._options.llm_id:
            with self._server() as server:
                listed = server.only_model()
        self._served_model.renew(store, listed)
        return iter(())

    def score_segments(
        self, segments: Sequence[Segment]
    ) -> Generator[Mapping[int, Score] | News, None, None]:
        # Shuffled, so that the first few answers are a fair sample of all.
        order = random.Random(0).sample(range(len(segments)), len(segments))
        waiting = iter(order)  # All threads take their positions from this one iterator.
        results: queue.Queue[tuple[int, Score] | Exception] = queue.Queue()

        def work() -> None:
            try:
                for position in waiting:
                    if server.stopped.is_set():
                        return
                    results.put((position, self._score_segment(segments[position], server)))
            except Exception as error:
                server.stopped.set()
                results.put(error)

        with self._server() as server:
            # Daemons, so that cancelling need not wait for a slow answer.
            for _ in range(min(self._options.llm_concurrency, len(segments))):
                threading.Thread(target=work, daemon=True).start()
            has_reported_failure = False
            for _ in segments:
                while not (result := _next_of(results)):
                    yield {}
                if isinstance(result, Exception):
                    finished = (each for each in list(results.queue) if isinstance(each, tuple))
                    yield {position: score for position, score in finished if not score.failure}
                    raise result
                position, score = result
                yield {position: score}
                if score.failure and not has_reported_failure:
                    has_reported_failure = True
                    yield News(f"{self.model} gave an entry no score: {score.failure}.")

    @property
    def _served_model(self) -> ServedModel:
        server = self._options.llm_id or checked_url(self._options.llm_url).base
        identity = f"{server}|{self.model}"
        return self._served_models.setdefault(identity, ServedModel(identity))

    def _server(self) -> Server:
        url = checked_url(self._options.llm_url)
        return Server(url, self.model, self._options.llm_concurrency)

    def _score_segment(self, segment: Segment, server: Server) -> Score:
        """Ask the LLM to score one segment. A failure is returned as a `Score` with no value."""
        texts = {**self._languages, "source": segment.source, "translation": segment.output}
        if segment.references:
            texts["reference"] = segment.references[0]
        question = self._prompt.messages(texts)
        messages = question
        tokens = 0
        try:
            # Only the built-in prompt is retried: a reminder would change the user's question.
            for _ in range(_MOST_ANSWERS if self._prompt.is_ours else 1):
                reply = self._ask(messages, server)
                tokens += reply.total_tokens
                _require_whole_prompt(messages, reply)
                if not reply.is_cut and (score := self._prompt.score_in(reply.text)):
                    return score._replace(tokens=tokens)
                last_answer = ("assistant", reply.text[:500] or "…")
                messages = [*question, last_answer, ("user", OUR_REMINDER)]
        except UnusableError as error:
            return Score(None, tokens=tokens, failure=str(error))
        how = "its answer broke off after" if reply.is_cut else "it answered"
        failure = f"{how} {quoted(server.without_key(reply.text))}"
        if not (self._prompt.is_ours or reply.is_cut):
            failure += f", but {READABLE_ANSWERS}"
        return Score(None, tokens=tokens, failure=failure)

    def _ask(self, messages: Sequence[tuple[str, str]], server: Server) -> Reply:
        """Send the messages, and send them again without any setting that the server refuses."""
        while True:
            wanted = {"temperature": 0, **self._prompt.format}
            refused_before = self._served_model.refused
            settings = {key: value for key, value in wanted.items() if key not in refused_before}
            try:
                reply = server.ask(messages, settings)
            except RejectedError as error:
                refused = [key for key in settings if re.search(_REFUSALS[key], str(error), re.I)]
                if not refused:
                    raise
                self._served_model.record_refusal(refused[0])
            else:
                if not self._options.llm_id:
                    self._served_model.record_reply(reply.model)
                return reply


def _require_whole_prompt(messages: Sequence[tuple[str, str]], reply: Reply) -> None:
    """Raise UnusableError if the reply's token count shows that the server cut the prompt.

    Some servers drop the start of a long prompt without any other sign.
    """
    text = " ".join(content for _, content in messages)
    fewest_tokens = len(_AT_LEAST_A_TOKEN.findall(text))
    fills_a_context = reply.prompt_tokens in _USUAL_CONTEXTS and len(text) > 3 * reply.prompt_tokens
    if 0 < reply.prompt_tokens < 0.9 * fewest_tokens or fills_a_context:
        raise UnusableError(
            f"the server cut the prompt to {reply.prompt_tokens:,} tokens; give it a longer context"
        )


def _next_of(
    results: "queue.Queue[tuple[int, Score] | Exception]",
) -> tuple[int, Score] | Exception | None:
    """Return the next result, or None if none arrives within a heartbeat."""
    try:
        return results.get(timeout=HEARTBEAT_SECONDS)
    except queue.Empty:
        return None
