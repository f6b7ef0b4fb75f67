"""Trained metrics against their makers' code. BERT's weights are real; the others are random."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mtsig_tui import compare
from mtsig_tui.metrics import model_child
from support.builders import changed, column, entries, write_lines, write_report

pytestmark = pytest.mark.models

ROWS = entries(0.3, count=12)
SOURCES, REFERENCES = column(ROWS, "source"), column(ROWS, "expected")
SYSTEMS = {
    "a": ["", " Fluss " * 1700, "今天天气很好。", *column(ROWS, "predicted")[3:]],
    "b": column(entries(0.5, seed=2, count=12), "predicted"),
}
TRIPLES = [row for own in SYSTEMS.values() for row in zip(SOURCES, own, REFERENCES, strict=True)]


@pytest.fixture(autouse=True)
def hub_cache(monkeypatch):
    from huggingface_hub.constants import HF_HUB_CACHE

    monkeypatch.setenv("HF_HUB_CACHE", HF_HUB_CACHE)


def our_scores(metric, references=REFERENCES):
    keywords = {"metrics": [metric], "batch_size": 3, "as_is": True}  # One reference is shuffled.
    result = compare(SYSTEMS, references, sources=SOURCES, **keywords)
    assert "1 in a," in {w.code: str(w) for w in result.warnings}["truncated"]
    [name], runs = result.scores, result._numbers.only.close_up.pairing.runs
    return pytest.approx(
        [score for run in runs for score in run.entries.scores[name].values], abs=1e-5
    )


def test_bertscore_equals_its_makers():
    import bert_score

    references = [[text, other] for text, other in zip(REFERENCES, SYSTEMS["b"][::-1], strict=True)]
    outputs = [output for _, output, _ in TRIPLES]
    _, _, f1 = bert_score.score(outputs, references * 2, model_type="bert-base-multilingual-cased")
    assert f1.tolist() == our_scores("bertscore", references)


def comet_checkpoint(folder, kind, **settings):
    import pytorch_lightning
    import torch
    import yaml
    from comet.models import str2model
    from transformers import AutoConfig, AutoTokenizer

    encoder, path = folder / "encoder", folder / "checkpoints" / "model.ckpt"
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "initializer_range": 0.5,
    }
    AutoConfig.from_pretrained("FacebookAI/xlm-roberta-base", **sizes).save_pretrained(encoder)
    AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base").save_pretrained(encoder)
    torch.manual_seed(0)
    model = str2model[kind](
        pretrained_model=str(encoder), hidden_sizes=[8], load_pretrained_weights=False, **settings
    )
    (folder / "hparams.yaml").write_text(
        yaml.safe_dump({**model.hparams, "class_identifier": kind})
    )
    path.parent.mkdir()
    state = {"state_dict": model.state_dict(), "hyper_parameters": dict(model.hparams)}
    torch.save({**state, "pytorch-lightning_version": pytorch_lightning.__version__}, path)
    return path


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return comet_checkpoint(tmp_path_factory.mktemp("comet"), "regression_metric")


def predicted(path, keys=("src", "mt", "ref"), triples=TRIPLES):
    from comet import load_from_checkpoint

    samples = [dict(zip(keys, triple, strict=False)) for triple in triples]
    scores = load_from_checkpoint(path).predict(samples, gpus=0, progress_bar=False).scores
    assert len({round(score, 4) for score in scores}) > len(scores) * 0.8
    return scores


def test_comet_equals_its_predict(checkpoint):
    assert predicted(checkpoint) == our_scores(f"comet:{checkpoint}")


def test_cometkiwi_equals_its_predict(tmp_path):
    path = comet_checkpoint(tmp_path, "unified_metric", input_segments=["mt", "src"], word_layer=1)
    assert predicted(path, ("src", "mt")) == our_scores(f"cometkiwi:{path}", None)


def test_mtsig_test_adds_comet_by_itself(cli, checkpoint):
    rows = changed(changed(ROWS, {1}, source=""), {4}, expected="")[::-1]
    run = write_report("a", rows, config={"target_lang": "Plains Cree"})
    outcome = cli("test", run, "--comet-model", checkpoint, "-o", "out.json")
    [warning] = [line for line in outcome.err.splitlines() if "[comet_language]" in line]
    assert "Plains Cree" in warning
    report = json.loads(Path("out.json").read_bytes())
    triples = [t for row in rows if all(t := (row["source"], row["predicted"], row["expected"]))]
    found = [score for score in column(report["entries"], "comet_score") if score is not None]
    assert found == pytest.approx(predicted(checkpoint, triples=triples), abs=1e-5)
    assert report["overall"]["comet_model"] == str(checkpoint)
    assert "COMET" not in cli("test", run, "--no-comet", "-o", "other.json").err


def test_a_download_is_announced_and_its_failure_costs_only_comet(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    outcome = cli("test", write_report("a", ROWS), "-o", "out.json")
    assert outcome.err.startswith("Downloading Unbabel/wmt22-comet-da")
    assert "could not be downloaded" in outcome.err
    assert json.loads(Path("out.json").read_bytes())["overall"]["corpus_chrf"] > 0


@pytest.fixture(scope="module")
def metricx(tmp_path_factory):
    import torch
    from huggingface_hub import hf_hub_download
    from transformers import MT5Config, MT5ForConditionalGeneration

    folder = tmp_path_factory.mktemp("metricx")
    torch.manual_seed(1)
    model = MT5ForConditionalGeneration(
        MT5Config(d_model=16, d_kv=4, d_ff=16, num_layers=1, num_heads=2)
    )
    inputs = {"input_ids": torch.tensor([[5, 6]]), "decoder_input_ids": torch.tensor([[0]])}
    with torch.no_grad():  # So that the scores lie between 0 and 25.
        state = model.eval()(**inputs, output_hidden_states=True).decoder_hidden_states[-1]
        model.lm_head.weight[250089] = state[0, 0] / 4
    model.save_pretrained(folder)
    # As in mT5's repository, the tokenizer has yet to be converted.
    shutil.copy(hf_hub_download("google-t5/t5-small", "spiece.model"), folder)
    (folder / "tokenizer_config.json").write_text("{}")
    return folder


@pytest.mark.parametrize(
    ("kind", "name", "form", "length"),
    [
        ("metricx", "metricx-24", "source: {0} candidate: {1} reference: {2}", 1536),
        ("metricx-qe", "metricx-24", "source: {0} candidate: {1}", 1536),
        ("metricx", "metricx-23-xl", "candidate: {1} reference: {2}", 1024),
        ("metricx-qe", "metricx-23-qe-xl", "candidate: {1} source: {0}", 1024),
    ],
)
def test_metricx_in_batches_equals_one_entry_at_a_time(metricx, kind, name, form, length):
    import torch
    from transformers import AutoTokenizer, MT5ForConditionalGeneration

    model, tokenizer = (
        each.from_pretrained(metricx) for each in (MT5ForConditionalGeneration, AutoTokenizer)
    )
    Path(name).symlink_to(metricx)
    expected = []
    for triple in TRIPLES:
        ids = tokenizer(form.format(*triple), max_length=length, truncation=True).input_ids[:-1]
        logits = model(torch.tensor([ids]), decoder_input_ids=torch.tensor([[0]])).logits
        expected.append(logits[0, 0, 250089].item())
    assert len({round(score, 4) for score in expected if 0 < score < 25}) > 20
    assert expected == our_scores(f"{kind}:./{name}")


# The script needs transformers 4.30, which `pip install --target` can put into its clone.
@pytest.mark.skipif("MTSIG_METRICX_REPO" not in os.environ, reason="needs google-research/metricx")
@pytest.mark.parametrize("kind", ["metricx", "metricx-qe"])
def test_metricx_equals_its_makers_script(metricx, kind):
    rows = (dict(zip(("source", "hypothesis", "reference"), t, strict=True)) for t in TRIPLES)
    given, written = write_lines("in.jsonl", map(json.dumps, rows)), Path("out.jsonl").absolute()
    flags = {
        "tokenizer": "google-t5/t5-small",
        "model_name_or_path": metricx,
        "max_input_length": 1536,
        "batch_size": 1,
        "input_file": given,
        "output_file": written,
    }
    command = [sys.executable, "-m", "metricx24.predict", *(f"--{k}={v}" for k, v in flags.items())]
    subprocess.run(
        command + ["--qe"] * (kind != "metricx"), cwd=os.environ["MTSIG_METRICX_REPO"], check=True
    )
    theirs = [json.loads(line)["prediction"] for line in written.read_text().splitlines()]
    assert theirs == our_scores(f"{kind}:{metricx}")


def test_a_batch_halves_until_it_fits():
    def run(batch):
        if len(batch) > 2 or batch == ["huge"]:
            raise RuntimeError("CUDA out of memory")
        return [item.upper() for item in batch]

    model = model_child.Model({"batch_size": 8, "device": "cpu"}, print)
    assert model.in_batches(list("abcdefg"), [5] * 7, run) == list("ABCDEFG")
    with pytest.raises(model_child.RefusalError, match="smaller model"):
        model.in_batches(["huge"], [5], run)


def test_xcomet_reads_its_texts_together_and_counts_those_that_it_cuts(tmp_path):
    path = comet_checkpoint(tmp_path, "xcomet_metric", word_layer=1, layer_norm=False)
    long = [" Fluss" * 200] * 3  # Each fits by itself.
    result = compare({"a": long, "b": ["Fluss"] * 3}, long, sources=long, metrics=[f"comet:{path}"])
    assert "3 in a, 3 in b, out of 3" in {w.code: str(w) for w in result.warnings}["truncated"]


def test_offline_the_missing_tokenizer_is_named(cli, pair, metricx, checkpoint, monkeypatch):
    shutil.copytree(metricx, "bare", ignore=shutil.ignore_patterns("spiece.*", "tokenizer*"))
    shutil.copytree(checkpoint.parents[1], "comet")
    settings = Path("comet/hparams.yaml")
    encoder = str(checkpoint.parents[1] / "encoder")
    settings.write_text(settings.read_text().replace(encoder, "xlm-roberta-large"))
    import torch

    state = torch.load("comet/checkpoints/model.ckpt", weights_only=False)
    state["hyper_parameters"]["pretrained_model"] = "xlm-roberta-large"
    torch.save(state, "comet/checkpoints/model.ckpt")
    monkeypatch.setenv("HF_HUB_CACHE", str(Path("empty").absolute()))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for metric, wanted in (
        ("metricx:./bare", "google/mt5-xl"),
        ("comet:./comet", "xlm-roberta-large"),
    ):
        assert f"also needs the tokenizer of {wanted}" in cli.error(*pair, "--metric", metric)


def test_a_layer_past_the_last_is_refused(cli, pair):
    assert "has 12 layers" in cli.error(
        *pair, "--metric", "bertscore:bert-base-multilingual-cased@13"
    )
