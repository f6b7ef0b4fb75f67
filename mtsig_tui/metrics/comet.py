"""Scoring entries with unbabel-comet, which is optional and imported only here."""

import importlib.util
import logging
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mtsig_tui.data.model import Run, is_blank

DEFAULT_MODEL = "Unbabel/wmt22-comet-da"
_CHECKPOINT = Path("checkpoints", "model.ckpt")


class CometUnavailableError(Exception):
    """COMET cannot score this run. The message says why."""


def is_installed() -> bool:
    return importlib.util.find_spec("comet") is not None


def score_with_comet(
    run: Run, model_name: str, *, announce: Callable[[str], None], progress_bar: bool
) -> tuple[float, ...]:
    """A score for each entry; NaN where it lacks a text that the model needs."""
    entries = run.entries
    if not is_installed():
        raise CometUnavailableError(
            "it is not installed; install mtsig with its [comet] extra, on Python 3.11 or 3.12"
        )
    if not (entries.outputs and entries.sources) or all(map(is_blank, entries.sources)):
        raise CometUnavailableError("the run has no source texts; name them with --source")
    with _failing_as(f"the model {model_name} could not be loaded"), _quietly():
        model = _load(model_name, announce)
    references = entries.references or ((),) * len(entries)
    texts = enumerate(zip(entries.sources, run.scored_outputs(), references, strict=True))
    samples = {
        position: {"src": source, "mt": output, **({"ref": given[0]} if given else {})}
        for position, (source, output, given) in texts
        if not is_blank(source) and (given or not model.requires_references())
    }
    if not samples:
        raise CometUnavailableError("no entry has both a source and a reference")
    with _failing_as(f"the model {model_name} failed while scoring"), _quietly():
        prediction = model.predict(list(samples.values()), progress_bar=progress_bar, **_devices())
    scores = dict(zip(samples, prediction.scores, strict=True))
    return tuple(float(scores.get(position, math.nan)) for position in range(len(entries)))


def _load(model_name: str, announce: Callable[[str], None]) -> Any:
    from comet import load_from_checkpoint

    checkpoint = _checkpoint(model_name, announce)
    try:
        return load_from_checkpoint(checkpoint, local_files_only=True)
    except (OSError, TypeError):  # What transformers raises for an encoder that is not cached.
        announce(f"Downloading the tokenizer for {model_name} from Hugging Face.")
        return load_from_checkpoint(checkpoint)


def _checkpoint(model_name: str, announce: Callable[[str], None]) -> Path:
    # Not COMET's `download_model`, which reports every failure as "not supported".
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    local = Path(model_name).expanduser()
    if local.exists() or local.suffix == ".ckpt":
        return (local / _CHECKPOINT if local.is_dir() else local).absolute()
    cached = try_to_load_from_cache(model_name, _CHECKPOINT.as_posix())
    if isinstance(cached, str):
        return Path(cached)
    announce(
        f"Downloading {model_name} from Hugging Face; it can be gigabytes. --no-comet skips it."
    )
    return Path(snapshot_download(model_name)) / _CHECKPOINT


def _devices() -> dict[str, int]:
    """`predict` assumes one GPU unless it is told otherwise."""
    import torch

    # Wherever Apple's GPU exists, COMET asks torch to fork, which it refuses with no workers.
    is_apple = bool(torch.backends.mps.is_available())
    return {"gpus": int(is_apple or torch.cuda.is_available()), "num_workers": int(is_apple)}


@contextmanager
def _failing_as(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # COMET raises bare `Exception`, among others.
        raise CometUnavailableError(f"{what}: {' '.join(str(error).split())}") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence Lightning's chatter, and undo the logging set-up that COMET does on import."""
    root = logging.getLogger()
    handlers, level, disabled = root.handlers[:], root.level, root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled)
        root.handlers[:] = handlers
        root.setLevel(level)
