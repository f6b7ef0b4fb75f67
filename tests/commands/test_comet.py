"""Through the real unbabel-comet, with a tiny random model. `make test-comet` runs these."""

import json
import logging
from pathlib import Path

import pytest

from builders import changed, entries, write_report

pytestmark = pytest.mark.comet

ROWS = entries(0.3, count=12)
ROWS = changed(
    changed(changed(ROWS, {1}, source=""), {4}, expected=""), {6}, predicted="", error="x"
)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    import pytorch_lightning
    import torch
    import yaml
    from comet.models import RegressionMetric
    from transformers import AutoConfig, AutoTokenizer

    folder = tmp_path_factory.mktemp("model")
    encoder, path = folder / "encoder", folder / "checkpoints" / "model.ckpt"
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    AutoConfig.from_pretrained("FacebookAI/xlm-roberta-base", **sizes).save_pretrained(encoder)
    AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base").save_pretrained(encoder)
    torch.manual_seed(0)
    model = RegressionMetric(
        pretrained_model=str(encoder), hidden_sizes=[8], load_pretrained_weights=False
    )
    parameters = {**model.hparams, "class_identifier": "regression_metric"}
    (folder / "hparams.yaml").write_text(yaml.safe_dump(parameters))
    path.parent.mkdir()
    state = {"state_dict": model.state_dict(), "hyper_parameters": dict(model.hparams)}
    torch.save({**state, "pytorch-lightning_version": pytorch_lightning.__version__}, path)
    return path


def report(name="out.json"):
    return json.loads(Path(name).read_bytes())


def test_each_score_lands_on_its_own_entry(cli, checkpoint):
    from comet import load_from_checkpoint

    handlers = logging.getLogger().handlers[:]
    run = write_report("a", ROWS, config={"target_lang": "Plains Cree"})
    outcome = cli("test", run, "--comet-model", checkpoint, "-o", "out.json")
    assert logging.getLogger().handlers == handlers
    assert "Plains Cree is not among" in outcome.err
    assert "Downloading" not in outcome.err

    model, expected = load_from_checkpoint(checkpoint), {}
    for row in ROWS:
        if row["source"] and row["expected"]:
            sample = {
                "src": row["source"],
                "mt": row["predicted"] or "EMPTY",
                "ref": row["expected"],
            }
            [expected[row["id"]]] = model.predict([sample], gpus=0, progress_bar=False).scores
    found = {e["id"]: e["comet_score"] for e in report()["entries"] if e["comet_score"] is not None}
    assert len({round(score, 4) for score in expected.values()}) == 10
    assert found == pytest.approx(expected, abs=1e-5)

    overall = report()["overall"]
    interval = overall["confidence_intervals"]["comet"]
    assert overall["comet_score"] == pytest.approx(sum(found.values()) / 10)
    assert interval["ci_lower"] < overall["comet_score"] < interval["ci_upper"]
    assert (overall["comet_model"], overall["comet_low_resource_warning"]) == (
        str(checkpoint),
        True,
    )
    assert "comet_score" in cli.json("out.json", "out.json")["metrics"]


def test_a_download_is_announced_and_its_failure_explained(cli, monkeypatch):
    def refuse(name):
        raise OSError(f"403 for {name}")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    outcome = cli("test", write_report("a", ROWS), "-o", "out.json")
    assert outcome.err.startswith("Downloading Unbabel/wmt22-comet-da")
    assert "403 for Unbabel/wmt22-comet-da" in outcome.err
    assert (outcome.code, report()["overall"]["comet_score"]) == (0, None)
    assert report()["overall"]["corpus_chrf"] > 0


def test_no_sources_and_no_comet(cli, checkpoint):
    run = write_report("a", changed(ROWS, range(12), source=""))
    assert "no source texts" in cli("test", run, "--comet-model", checkpoint, "-o", "out.json").err
    assert "COMET" not in cli("test", run, "--no-comet", "-o", "other.json").err


def test_where_apple_silicon_is_present(cli, checkpoint, monkeypatch):
    """A stand-in: torch says that the device exists, and the model runs on the processor."""
    from comet.models import CometModel

    predict = CometModel.predict
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    monkeypatch.setattr(CometModel, "predict", lambda *a, **k: predict(*a, **{**k, "gpus": 0}))
    cli("test", write_report("a", ROWS), "--comet-model", checkpoint, "-o", "out.json")
    assert report()["overall"]["comet_score"] is not None
