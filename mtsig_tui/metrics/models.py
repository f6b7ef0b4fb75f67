"""COMET, MetricX and BERTScore: trained metrics, each run in a child process."""

import hashlib
import importlib.util
import json
import math
import os
import queue
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtsig_tui.arrays import Floats
from mtsig_tui.data.scores import COMET_SCORE, METRICX_SCORE
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics.base import Setup
from mtsig_tui.metrics.comet import language_warnings
from mtsig_tui.metrics.info import MetricInfo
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
from mtsig_tui.phrases import suggestion
from mtsig_tui.records import Record
from mtsig_tui.warning import ResultWarning

if TYPE_CHECKING:
    from mtsig_tui.metrics.store import ScoreStore


class ModelKind(Record):
    key: str
    family: str  # Also the name of the pip extra that installs its packages.
    model: str
    reads: tuple[str, ...]


_ALL = (OUTPUT, REFERENCES, SOURCE)
_NO_REFERENCE = (OUTPUT, SOURCE)
_METRICX = "google/metricx-24-hybrid-large-v2p6"
MODELS = {
    "comet": ModelKind(COMET_SCORE, "comet", "Unbabel/wmt22-comet-da", _ALL),
    "cometkiwi": ModelKind("cometkiwi", "comet", "Unbabel/wmt22-cometkiwi-da", _NO_REFERENCE),
    "metricx": ModelKind(METRICX_SCORE, "metricx", _METRICX, _ALL),
    "metricx-qe": ModelKind("metricx_qe", "metricx", _METRICX, _NO_REFERENCE),
    "bertscore": ModelKind("bertscore", "bertscore", "bert-base-multilingual-cased", _ALL[:2]),
}
_PACKAGES = {
    "comet": "unbabel-comet 'setuptools<81'",
    "metricx": "torch 'transformers<5' 'sentencepiece<0.2.3' protobuf",
    "bertscore": "torch transformers",
}
# The layers that BERTScore's authors found best.
_LAYERS = {
    "bert-base-multilingual-cased": 9,
    "bert-base-uncased": 9,
    "bert-base-chinese": 8,
    "roberta-base": 10,
    "roberta-large": 17,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}
_BATCHES_A_REQUEST = 4
# Starts the child so that neither the working folder nor this one can shadow a model's packages.
_START = (
    "import runpy, sys; sys.path[:] = filter(None, sys.path); runpy.run_path(sys.argv[1], "
    "run_name='__main__')"
)


def lack_of(kind: str, options: ModelOptions) -> str:
    """Return how to install the packages that a kind of model needs, or "" if none is missing.

    No process is started, so another interpreter that the user named is assumed to have them.
    """
    family = MODELS[kind].family
    modules = ["comet"] if family == "comet" else ["torch", "transformers"]
    if options.interpreter or all(map(importlib.util.find_spec, modules)):
        return ""
    return _how_to_install(family, options)


def _how_to_install(family: str, options: ModelOptions) -> str:
    if options.interpreter:
        return f"run `{options.interpreter} -m pip install {_PACKAGES[family]}`"
    return Message(
        f"run `pip install 'mtsig-tui[{family}]'`, or name a Python that has it with ",
        Option("python"),
    )


class ModelScorer(Scorer):
    """A scorer that runs a trained model in a child process.

    The child starts only if the model must be downloaded, or a score is not yet in the store.
    """

    def __init__(self, kind: str, model: str, name: str, options: ModelOptions) -> None:
        self._kind = MODELS[kind]
        self._options = options
        self.model = model or self._kind.model
        self._layer = 0
        if kind == "bertscore":
            without_layer, _, layer = self.model.rpartition("@")
            if layer.isdecimal():
                self.model = without_layer
                self._layer = int(layer)
            else:
                self._layer = _LAYERS.get(Path(self.model).name, 0)
            if not self._layer:
                raise InputError(
                    f"say which layer of {self.model}{suggestion(self.model, _LAYERS)} to use, "
                    f"as in bertscore:{self.model}@LAYER"
                )
        self._is_metricx_23 = bool(re.search("metricx.?23", self.model, re.IGNORECASE))
        reads = self._read_by_metricx_23(kind) if self._is_metricx_23 else self._kind.reads
        super().__init__(self._described(name or self._kind.key), reads)
        self._path = Path(self.model).expanduser()
        self._children: list[_Child] = []  # At most one, shared by the `suited_to` copies.
        self._in_use = threading.Lock()  # Two of the app's screens may score at the same time.

    @property
    def signature(self) -> str:
        if self._layer:
            settings = f"layer:{self._layer}|idf:no|rescaled:no"
        else:
            settings = f"refs:{int(REFERENCES in self.reads)}"
        if self._is_metricx_23:
            settings += "|input:23"
        return f"{self._kind.family}|model:{self.model}|revision:{self._revision()}|{settings}"

    @property
    def inputs(self) -> list[Path]:
        return [self._path, *self._path.rglob("*")] if self._path.exists() else []

    def get_ready(self, store: "ScoreStore | None") -> Iterator[News]:
        if not self._revision():
            yield from (news for news in self.score_segments([]) if isinstance(news, News))
        # The child checks this too, but it never starts if the store has scores from such a layer.
        n_layers = self._configuration().get("num_hidden_layers", self._layer)
        if self._layer > n_layers:
            raise InputError(
                f"{self.model} has {n_layers} layers, so it has no layer {self._layer}"
            )

    def score_segments(
        self, segments: Sequence[Segment]
    ) -> Generator[Mapping[int, Score] | News, None, None]:
        while not self._in_use.acquire(timeout=HEARTBEAT_SECONDS):
            yield News()
        try:
            if not self._children:
                self._children.append(self._start())
                yield from self._await_answer(self._children[0])
            [child] = self._children
            for chunk in _chunks(segments, _BATCHES_A_REQUEST * self._options.batch_size):
                texts = (segments[n] for n in chunk)
                child.send([[each.output, each.references, each.source] for each in texts])
                scores = (yield from self._await_answer(child))["scores"]
                if not all(math.isfinite(score) for score, _ in scores):
                    raise InputError(
                        f"{self.model} gave a score that is not a number. Try ",
                        Option("device", "cpu"),
                    )
                yield {
                    n: Score(score, is_cut=cut)
                    for n, (score, cut) in zip(chunk, scores, strict=True)
                }
        except BaseException:
            self._stop()
            raise
        finally:
            self._in_use.release()

    def close(self) -> None:
        if self._in_use.acquire(blocking=False):
            self._stop()
            self._in_use.release()

    def warnings(self, setup: Setup, totals: Floats) -> Iterator[ResultWarning]:
        yield from super().warnings(setup, totals)
        if self.name == COMET_SCORE and not self.info.is_user_named:
            yield from language_warnings(setup)

    def _described(self, name: str) -> MetricInfo:
        family = [kind.key for kind in MODELS.values() if kind.family == self._kind.family]
        if name in family:
            return described(name)
        return MetricInfo(name, direction=described(self._kind.key).direction, is_user_named=True)

    def _read_by_metricx_23(self, kind: str) -> tuple[str, ...]:
        """Return the texts that a MetricX-23 model reads; raise InputError if `kind` is wrong.

        Each of these models reads either the reference or the source, and never both.
        """
        is_for_qe = re.search("metricx.?23.qe", self.model, re.IGNORECASE)
        fitting = "metricx-qe" if is_for_qe else "metricx"
        if kind != fitting:
            raise InputError(
                f"{self.model} is not a model for {kind}. Ask for it as {fitting}:{self.model}"
            )
        return _NO_REFERENCE if is_for_qe else (OUTPUT, REFERENCES)

    def _stop(self) -> None:
        while self._children:
            self._children.pop().end()

    def _start(self) -> "_Child":
        is_path = self.model.endswith(".ckpt") or self.model.startswith((".", "/", "~"))
        if is_path and not self._path.exists():
            raise InputError(f"there is no model at {self.model}. Check the path")
        python = self._options.interpreter or sys.executable
        try:
            child = _Child(python)
        except OSError as error:
            raise InputError(
                Option("python", f"{python}"),
                f" cannot be run ({error.strerror}); name an environment's bin/python",
            ) from None
        child.send(
            {
                "family": self._kind.family,
                "model": str(self._path) if self._path.exists() else self.model,
                "layer": self._layer,
                "is_metricx_23": self._is_metricx_23,
                "with_references": REFERENCES in self.reads,
                "device": self._options.device,
                "batch_size": self._options.batch_size,
            }
        )
        return child

    def _await_answer(self, child: "_Child") -> Generator[News, None, dict[str, Any]]:
        """Wait for the child's next answer and return it, yielding its news meanwhile."""
        while True:
            try:
                message = child.answers.get(timeout=HEARTBEAT_SECONDS)
            except queue.Empty:
                message = {"news": ""}
            if message is None or "error" in message:
                cause = self._failure_message(message) if message else child.why_ended()
                raise InputError(f"{self.info.title}: ", cause)
            if "news" not in message:
                return message
            yield News(message["news"])

    def _failure_message(self, message: Mapping[str, Any]) -> str:
        """Return a message for the user that explains an error that the child reported."""
        error = message["error"][:300]
        causes = set(message["causes"])
        if message["kind"] == "RefusalError":
            return str(error)
        if "ImportError" in causes:
            remedy = _how_to_install(self._kind.family, self._options)
            return Message(f"a package is missing ({error}); ", remedy)
        if "GatedRepoError" in causes:
            return (
                f"{self.model} needs your consent to its licence. Accept that on the model's "
                "Hugging Face page, and run `hf auth login`"
            )
        if causes & {"RepositoryNotFoundError", "HFValidationError"}:
            return f"Hugging Face has no model {self.model} that you may read; check its name"
        # Offline, a tokenizer that is not in the cache fails on its file's name, which is None.
        lacks_a_file = message["fetching"] and causes & {"AttributeError", "TypeError"}
        network_errors = {"LocalEntryNotFoundError", "HfHubHTTPError", "ConnectionError"}
        if lacks_a_file or causes & network_errors:
            wanted = message["fetching"] or self.model
            if wanted != self.model:
                return (
                    f"{self.model} also needs the tokenizer of {wanted}, which could not be "
                    "downloaded; run it once with the network, and bring Hugging Face's cache along"
                )
            return (
                f"{self.model} could not be downloaded; check its name and the network, or "
                "download it elsewhere and name its folder"
            )
        return f"{self.model} failed with {message['kind']}: {error}"

    def _revision(self) -> str:
        """Return a hub model's cached commit, or a hash of a local model's file sizes and times.

        Return "" if the model is not on the disk.
        """
        if self._path.exists():
            files = [self._path, *sorted(self._path.rglob("*"))]
            marks = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()]
            return f"local-{hashlib.sha256(repr(marks).encode()).hexdigest()[:12]}"
        return self._snapshot().name[:12]

    def _configuration(self) -> dict[str, Any]:
        folder = self._path if self._path.exists() else self._snapshot()
        with suppress(OSError, ValueError, TypeError):
            if folder.name:
                return dict(json.loads((folder / "config.json").read_bytes()))
        return {}

    def _snapshot(self) -> Path:
        """Return a hub model's cache folder, which is named after its commit, or else `Path()`."""
        setting = os.environ.get
        home = setting("HF_HOME") or Path(setting("XDG_CACHE_HOME") or "~/.cache", "huggingface")
        hub = setting("HF_HUB_CACHE") or setting("HUGGINGFACE_HUB_CACHE") or Path(home, "hub")
        for cache in filter(None, [setting("TRANSFORMERS_CACHE"), hub]):
            folder = Path(cache, f"models--{self.model.replace('/', '--')}").expanduser()
            with suppress(OSError):
                return folder / "snapshots" / (folder / "refs" / "main").read_text().strip()
        return Path()


def _chunks(segments: Sequence[Segment], size: int) -> Iterator[list[int]]:
    """Yield the segments' positions in chunks of about `size`, grouped by length.

    Segments with the same source and references stay together, in a chunk up to four times as big.
    """

    def sort_key(n: int) -> tuple[int, object]:
        texts = (segments[n].source, *segments[n].references)
        return sum(map(len, texts)), texts

    chunks: list[list[int]] = []
    for n in sorted(range(len(segments)), key=sort_key):
        if chunks:
            last_chunk = chunks[-1]
            shares_texts = sort_key(n) == sort_key(last_chunk[-1])
            limit = 4 * size if shares_texts else size
            if len(last_chunk) < limit:
                last_chunk.append(n)
                continue
        chunks.append([n])
    # Chunks of long and of short segments alternate, so that the pace predicts the time left.
    while chunks:
        yield chunks.pop(-1 if len(chunks) % 2 else 0)


class _Child:
    """A running `model_child.py`. Its messages arrive in `answers`, and None once it has ended."""

    def __init__(self, python: str) -> None:
        self._python = python
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`end` closes it)
        self._process = subprocess.Popen(
            [os.path.expanduser(python), "-c", _START, Path(__file__).with_name("model_child.py")],  # noqa: PTH111
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # So that Ctrl-C reaches only mtsig.
            # Without this, transformers would ask the hub to convert a model's weights.
            env={**os.environ, "DISABLE_SAFETENSORS_CONVERSION": "true"},
        )
        self.answers: queue.Queue[dict[str, Any] | None] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # If the child has died, `answers` will show it.
            self._process.stdin.write(f"{json.dumps(message)}\n".encode())
            self._process.stdin.flush()

    def why_ended(self) -> str:
        if (code := self._process.wait()) < 0:
            return Message(
                f"the model's process was killed (signal {-code}), perhaps for lack of memory. "
                "The scores computed so far are saved. Run the command again with a smaller ",
                Option("batch-size"),
            )
        self._log.seek(0)
        log = self._log.read().decode(errors="replace").strip()
        last_line = log.rpartition("\n")[2][:200]
        detail = f" ({last_line})" if last_line else ""
        return Message(
            f"{self._python} ended with code {code}{detail}; ",
            Option("python"),
            " must name Python 3.9 or later",
        )

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        for file in (self._process.stdin, self._log):
            with suppress(OSError):
                assert file
                file.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError):  # A wrapper script may print a banner.
                    if line.startswith(b"{"):
                        self.answers.put(json.loads(line))
        self.answers.put(None)
