"""The child process that runs a trained metric, possibly in a Python environment without mtsig.

It reads a line of JSON that names the model, then a line for each batch of segments, and answers
each with a line. It imports nothing of mtsig's, and ends as soon as its stdin is closed.
"""

from __future__ import annotations

import json
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

_METRICX_23_LENGTH, _METRICX_24_LENGTH = 1024, 1536
_METRICX_TOKEN, _METRICX_WORST = 250089, 25
_LEAST_FILL = 0.85  # Of a batch's longest item. On a CPU, padding costs as much as text.


class ModelInput(NamedTuple):
    output: str
    references: list[str]
    source: str


class RefusalError(Exception):
    """An error whose message can be shown to the user as it is."""


class Model:
    def __init__(self, request: dict[str, Any], announce: Callable[[str], None]) -> None:
        import torch

        self.request = request
        self._announce = announce
        self.batch_size: int = request["batch_size"]
        if torch.cuda.is_available():
            best_device = "cuda"
        elif torch.backends.mps.is_available():
            best_device = "mps"
        else:
            best_device = "cpu"
        try:
            self.device = torch.empty(1, device=request["device"] or best_device).device
        except (RuntimeError, AssertionError) as error:
            raise RefusalError(
                f"the device {request['device']} cannot be used ({error}); try cpu"
            ) from None

    def score(self, segments: Sequence[ModelInput]) -> list[tuple[float, bool]]:
        """Return each segment's score, and whether any of its texts was truncated."""
        raise NotImplementedError

    def fetched(self, name: str, load: Callable[..., Any], **options: Any) -> Any:
        """Return the result of `load`, using the files on the disk if possible.

        If `name` has to be downloaded, announce that first.
        """
        try:
            return load(local_files_only=True, **options)
        except (OSError, TypeError, AttributeError, ValueError):  # All mean "not cached" somewhere.
            if Path(name).exists():
                return load(**options)
            self._announce(f"Downloading {name} from Hugging Face; a model can be gigabytes.")
            try:
                return load(**options)
            except Exception as error:
                vars(error)["fetching"] = name
                raise

    def pretrained(self, kind: Any, name: str, **options: Any) -> Any:
        return self.fetched(name, lambda **more: kind.from_pretrained(name, **more), **options)

    def in_batches(
        self, items: Sequence[Any], sizes: Sequence[int], run: Callable[[list[Any]], Any]
    ) -> list[Any]:
        """Return the result of `run` for each item, calling it on batches of items of similar size.

        The batch size halves whenever memory runs out.
        """
        waiting = sorted(range(len(items)), key=lambda n: -sizes[n])
        results: dict[int, Any] = {}
        while waiting:
            least = _LEAST_FILL * sizes[waiting[0]] if self.device.type == "cpu" else 0
            batch = [n for n in waiting[: self.batch_size] if sizes[n] >= least]
            try:
                results.update(paired(batch, run([items[n] for n in batch])))
                del waiting[: len(batch)]
            except (RuntimeError, MemoryError) as error:
                if isinstance(error, RuntimeError) and "memory" not in str(error).lower():
                    raise
                if len(batch) == 1:
                    raise RefusalError(
                        "one entry is too much for the memory; use a smaller model, or the CPU"
                    ) from None
                self.batch_size = len(batch) // 2
        return [results[n] for n in range(len(items))]

    def padded(self, rows: Sequence[list[int]], pad: int) -> dict[str, Any]:
        import torch

        gaps = [max(map(len, rows)) - len(row) for row in rows]
        ids = [row + [pad] * gaps[n] for n, row in enumerate(rows)]
        mask = [[1] * len(row) + [0] * gaps[n] for n, row in enumerate(rows)]
        return {
            "input_ids": torch.tensor(ids, device=self.device),
            "attention_mask": torch.tensor(mask, device=self.device),
        }


def paired(keys: Sequence[Any], values: Any) -> Iterator[tuple[Any, Any]]:
    """Pair each key with the value at its position. Python 3.9 lacks `zip(strict=True)`."""
    return ((key, values[n]) for n, key in enumerate(keys))


def encoded(tokenizer: Any, text: str, most: int) -> tuple[list[int], bool]:
    """Return at most `most` token ids for the text, and whether it had to be truncated."""
    ids = tokenizer.encode(text, max_length=most + 1, truncation=True)
    if len(ids) <= most:
        return (ids, False)
    return ([*ids[: most - 1], ids[-1]], True)


class BertScore(Model):
    """BERTScore (Zhang et al., 2020): the F1 of tokens matched greedily by cosine similarity.

    With several references, the best F1 counts.
    """

    def __init__(self, request: dict[str, Any], announce: Callable[[str], None]) -> None:
        super().__init__(request, announce)
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        name = request["model"]
        n_layers = self.pretrained(AutoConfig, name).num_hidden_layers
        if request["layer"] > n_layers:  # transformers would add layers with random weights.
            raise RefusalError(
                f"{name} has {n_layers} layers, so it has no layer {request['layer']}"
            )
        self._encoder = self.pretrained(AutoModel, name, num_hidden_layers=request["layer"])
        self._encoder.to(self.device).eval()
        self._tokenizer = self.pretrained(AutoTokenizer, name, use_fast=False)
        config = self._encoder.config
        self._prefix = " " if config.model_type == "roberta" else ""
        self._max_tokens = min(self._tokenizer.model_max_length, config.max_position_embeddings)

    def score(self, segments: Sequence[ModelInput]) -> list[tuple[float, bool]]:
        texts = list(dict.fromkeys(t for each in segments for t in (each.output, *each.references)))
        rows = []
        was_cut = {}
        for text in texts:
            stripped = text.strip()
            prefixed = self._prefix + stripped if stripped else ""
            ids, was_cut[text] = encoded(self._tokenizer, prefixed, self._max_tokens)
            rows.append(ids)
        states = dict(paired(texts, self.in_batches(rows, list(map(len, rows)), self._embed)))
        scores = []
        for segment in segments:
            output = states[segment.output]
            best = max(self._f1(output, states[text]) for text in segment.references)
            is_cut = any(was_cut[text] for text in (segment.output, *segment.references))
            scores.append((best, is_cut))
        return scores

    def _embed(self, rows: list[list[int]]) -> list[tuple[Any, Any]]:
        """Return, for each row, its tokens' unit vectors and a mask that excludes CLS and SEP."""
        inputs = self.padded(rows, self._tokenizer.pad_token_id)
        states = self._encoder(**inputs)[0].float()
        ids = inputs["input_ids"]
        states = states / states.norm(dim=-1, keepdim=True)
        is_word = (ids != self._tokenizer.cls_token_id) & (ids != self._tokenizer.sep_token_id)
        return [(states[n, : len(row)], is_word[n, : len(row)]) for n, row in enumerate(rows)]

    @staticmethod
    def _f1(output: tuple[Any, Any], reference: tuple[Any, Any]) -> float:
        output_vectors, is_output_word = output
        reference_vectors, is_reference_word = reference
        if not (is_output_word.any() and is_reference_word.any()):
            return 0.0
        cosines = output_vectors @ reference_vectors.T
        precision = cosines.max(dim=1).values[is_output_word].mean()
        recall = cosines.max(dim=0).values[is_reference_word].mean()
        return float(2 * precision * recall / (precision + recall))


class MetricX(Model):
    """MetricX (Juraska et al., 2024): an mT5 model that gives an error score.

    The score is the logit of one fixed token at the first step of decoding.
    """

    def __init__(self, request: dict[str, Any], announce: Callable[[str], None]) -> None:
        super().__init__(request, announce)
        from transformers import AutoTokenizer, MT5ForConditionalGeneration

        name = request["model"]
        self._model = self.pretrained(MT5ForConditionalGeneration, name, torch_dtype="auto")
        self._model.to(self.device).eval()
        has_tokenizer = Path(name, "tokenizer_config.json").exists()
        tokenizer_name = name if has_tokenizer else "google/mt5-xl"
        self._tokenizer = self.pretrained(AutoTokenizer, tokenizer_name)

    def score(self, segments: Sequence[ModelInput]) -> list[tuple[float, bool]]:
        most = _METRICX_23_LENGTH if self.request["is_metricx_23"] else _METRICX_24_LENGTH
        tokens = [encoded(self._tokenizer, self._input(each), most) for each in segments]
        rows = [ids[:-1] for ids, _ in tokens]  # It was trained without the end-of-sequence token.
        scores = self.in_batches(rows, list(map(len, rows)), self._predict)
        return [(scores[n], is_cut) for n, (_, is_cut) in enumerate(tokens)]

    def _input(self, segment: ModelInput) -> str:
        source = f"source: {segment.source}"
        candidate = f"candidate: {segment.output}"
        reference = [f"reference: {text}" for text in segment.references[:1]]
        if self.request["is_metricx_23"]:
            return " ".join([candidate, *(reference or [source])])
        return " ".join([source, candidate, *reference])

    def _predict(self, rows: list[list[int]]) -> Any:
        inputs = self.padded(rows, self._tokenizer.pad_token_id)
        start = inputs["input_ids"].new_zeros((len(rows), 1))
        logits = self._model(**inputs, decoder_input_ids=start, use_cache=False).logits
        return logits[:, 0, _METRICX_TOKEN].float().clamp(0, _METRICX_WORST).tolist()


class Comet(Model):
    def __init__(self, request: dict[str, Any], announce: Callable[[str], None]) -> None:
        super().__init__(request, announce)
        import comet
        from huggingface_hub import snapshot_download

        if comet.__version__.startswith("1."):
            raise RefusalError(
                "version 1 of unbabel-comet gives different scores than version 2. Run `pip "
                "install -U unbabel-comet`"
            )
        name = request["model"]
        path = Path(name)
        if not path.exists():  # Not `download_model`, which calls every failure "not supported".
            path = Path(self.fetched(name, self._snapshot(snapshot_download, name)))
        if path.is_dir():
            path = path / "checkpoints" / "model.ckpt"
        path = path.absolute()
        load = lambda **options: comet.load_from_checkpoint(path, **options)  # noqa: E731
        self._model = self.fetched(self._encoder_of(path), load).to(self.device).eval()
        if self._model.requires_references() and not request["with_references"]:
            raise RefusalError(
                f"the model {name} needs references, so it cannot be used without them. Ask for "
                f"it as comet:{name}"
            )
        self._class_names = [kind.__name__ for kind in type(self._model).__mro__]

    @staticmethod
    def _encoder_of(checkpoint: Path) -> str:
        """Return the name of the encoder whose tokenizer and configuration the checkpoint needs."""
        import yaml

        settings = yaml.safe_load((checkpoint.parents[1] / "hparams.yaml").read_text("utf-8"))
        return str(settings["pretrained_model"])

    @staticmethod
    def _snapshot(download: Callable[..., str], name: str) -> Callable[..., str]:
        """Return a function that downloads the model, and raises if its checkpoint is missing."""

        def download_whole(**options: Any) -> str:
            folder = download(name, **options)
            Path(folder, "checkpoints", "model.ckpt").stat()  # A download may have been cut short.
            return folder

        return download_whole

    def score(self, segments: Sequence[ModelInput]) -> list[tuple[float, bool]]:
        samples = []
        for segment in segments:
            sample = {"src": segment.source, "mt": segment.output}
            if segment.references:
                sample["ref"] = segment.references[0]
            samples.append(sample)
        encoder = self._model.encoder
        texts = list(dict.fromkeys(text for sample in samples for text in sample.values()))
        sizes = {text: len(encoder.tokenizer.encode(text)) for text in texts}
        # CometKiwi and XCOMET read the texts together; the others, apart.
        size_of = sum if "UnifiedMetric" in self._class_names else max
        lengths = []
        for sample in samples:
            text_sizes = [sizes[text] for text in sample.values()]
            lengths.append(size_of(text_sizes))
        if self._class_names[0] == "RegressionMetric":
            # Each distinct text is encoded once, even if several systems share it.
            embeddings = self.in_batches(texts, list(sizes.values()), self._embed)
            vectors = dict(paired(texts, embeddings))
            scores = []
            for sample in samples:
                inputs = [vectors[text][None] for text in sample.values()]
                scores.append(float(self._model.estimate(*inputs).score))
        else:
            scores = self.in_batches(samples, lengths, self._predict)
        return [(scores[n], size > encoder.max_positions - 2) for n, size in enumerate(lengths)]

    def _embed(self, texts: list[str]) -> Any:
        inputs = self._on_device(self._model.encoder.prepare_sample(texts))
        return self._model.get_sentence_embedding(inputs["input_ids"], inputs["attention_mask"])

    def _predict(self, samples: list[dict[str, str]]) -> Any:
        batch = self._on_device(self._model.prepare_for_inference(samples))
        return self._model.predict_step(batch)["scores"].tolist()

    def _on_device(self, batch: Any) -> Any:
        return self._model.transfer_batch_to_device(batch, self.device, 0)


def incoming() -> Iterator[Any]:
    """Return an iterator over the requests on stdin.

    Except on Windows, a thread reads them, so that it can end the process as soon as stdin closes.
    """
    # Not `sys.stdin`, whose lock a library's forked child would inherit.
    lines = map(json.loads, os.fdopen(os.dup(0), "rb"))
    if sys.platform == "win32":  # There, NumPy cannot be imported while a thread waits on a pipe.
        return lines
    requests: queue.Queue[Any] = queue.Queue()

    def listen() -> None:
        for request in lines:
            requests.put(request)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    return iter(requests.get, None)


def serve() -> None:
    # Libraries print to stdout, so the answers get a private copy of it and the rest go to stderr.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    requests = incoming()

    def answer(**message: object) -> None:
        print(json.dumps(message), file=answers)

    try:
        request = next(requests)
        kind = {"bertscore": BertScore, "metricx": MetricX, "comet": Comet}[request["family"]]
        model = kind(request, lambda message: answer(news=message))
        answer(ready=True)
        with sys.modules["torch"].no_grad():
            for batch in requests:
                answer(scores=model.score([ModelInput(*each) for each in batch]))
    except Exception as error:
        causes = []
        cause = error
        while cause:
            causes += [kind.__name__ for kind in type(cause).__mro__]
            cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)  # type: ignore[assignment]
        message = " ".join(str(error).split())
        fetching = getattr(error, "fetching", "")
        answer(error=message, kind=type(error).__name__, causes=causes, fetching=fetching)


if __name__ == "__main__":
    serve()
