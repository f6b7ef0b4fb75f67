"""The judge against a real llama-server. Its tiny model's scores are poor; this is the protocol."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from mtsig_tui import compare

pytestmark = pytest.mark.models


def write_gguf(path):
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    wanted = ["config.json", "tokenizer*.json", "model.safetensors"]
    folder = Path(snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=wanted))
    config, tokens, chat = (
        json.loads((folder / f"{n}.json").read_bytes())
        for n in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    vocabulary = sorted(tokens["model"]["vocab"], key=tokens["model"]["vocab"].get)
    special = {token["content"] for token in tokens["added_tokens"]}
    writer = gguf.GGUFWriter(path, "llama")
    for key, value in {
        "context_length": 2048,
        "embedding_length": config["hidden_size"],
        "block_count": config["num_hidden_layers"],
        "feed_forward_length": config["intermediate_size"],
        "head_count": heads["q_proj"],
        "head_count_kv": heads["k_proj"],
        "layer_norm_rms_eps": config["rms_norm_eps"],
        "rope_freq_base": config["rope_theta"],
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "smollm",
        "token_list": vocabulary,
        "token_types": [3 if token in special else 1 for token in vocabulary],
        "token_merges": [
            m if isinstance(m, str) else " ".join(m) for m in tokens["model"]["merges"]
        ],
        "bos_token_id": config["bos_token_id"],
        "eos_token_id": config["eos_token_id"],
        "chat_template": chat["chat_template"],
    }.items():
        getattr(writer, f"add_{key}")(value)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        weights, kind = tensor.float().numpy(), None
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the rotated halves.
            weights = (
                weights.reshape(count, 2, -1, weights.shape[1])
                .swapaxes(1, 2)
                .reshape(weights.shape)
            )
        if weights.ndim == 2:
            weights = gguf.quantize(weights, kind := gguf.GGMLQuantizationType.Q8_0)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    write_gguf(model := tmp_path_factory.mktemp("llm") / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--model", model, "--port", str(port), "--parallel", "1", "--repeat-penalty", "1.3"]
    with subprocess.Popen([os.environ["MTSIG_LLAMA_SERVER"], *flags]) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_answers_fit_the_schema_and_too_long_an_entry_has_no_score(url):
    systems = {
        "a": ["Guten Tag.", "Danke.", "Wort " * 3000],
        "b": ["Gute Nacht.", "Danke.", "Wort"],
    }
    sources = ["Good day.", "Thanks.", "Word"]
    result = compare(systems, sources=sources, metrics=["llm:smol"], llm_url=url, llm_concurrency=2)
    document = result.to_dict()
    assert document["scored_entries"] == {"llm": 2}
    assert document["metrics"]["llm"]["tokens"] > 600
    assert all(0 <= score <= 100 for score in result.scores["llm"].values())
    assert "1 in a," in {w.code: str(w) for w in result.warnings}["unscored"]
