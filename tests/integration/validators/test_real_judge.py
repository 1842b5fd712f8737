"""``--judge`` against llama.cpp's server. The model is too small to be right, so form is all."""

import json
import subprocess

import pytest
import urllib3

from capvet.models.pretrained.download import download
from capvet.schemas.guidelines import GUIDELINES
from tests.support import background, free_port, is_listening, rows_of, tool, wait_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPTIONS = ["Image of a dog that ran on a beach.", "A red kite flies over a hill."]


def write_gguf(folder, file):
    """The model is published as safetensors, and llama.cpp reads only GGUF."""
    import gguf
    import ml_dtypes  # noqa: F401  (gives NumPy bfloat16)
    from safetensors.numpy import load_file

    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(file, "llama")
    for add, key in (
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_bos_token_id, "bos_token_id"),
        (writer.add_eos_token_id, "eos_token_id"),
    ):
        add(config[key])
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    kinds = (gguf.TokenType.NORMAL, gguf.TokenType.CONTROL)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types([kinds[number in special] for number in range(len(vocabulary))])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, weights in load_file(folder / "model.safetensors").items():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not halves
            halves = weights.reshape(-1, 2, half, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        packed = gguf.quants.quantize(weights.astype("float32"), kind)
        writer.add_tensor(names.get_name(name, [".weight"]), packed, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture
def server(tmp_path):
    program, port, file = tool("llama.cpp", "bin/llama-server"), free_port(), tmp_path / "m.gguf"
    write_gguf(download(MODEL, ["*.json", "*.safetensors"]), file)
    command = [
        *(program, "--model", file, "--host", "127.0.0.1", "--port", port, "--metrics"),
        *("--parallel", 1, "--threads", 1, "--ctx-size", 4096, "--predict", 128),
        # conda-forge builds it without AVX, so only float32 attention is quick.
        *("--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"),
    ]
    url = f"http://127.0.0.1:{port}"
    with background(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        wait_for(
            lambda: is_listening(port) and urllib3.request("GET", f"{url}/health").status == 200,
            "llama.cpp",
        )
        yield url


def tokens_made(server):
    metrics = urllib3.request("GET", f"{server}/metrics").data.decode().splitlines()
    (line,) = (line for line in metrics if line.startswith("llamacpp:tokens_predicted_total"))
    return float(line.split()[1])


def test_each_row_has_a_verdict_or_none_and_is_asked_about_once(server, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPVET_REQUESTS", "1")
    monkeypatch.setenv("CAPVET_JUDGE_TIMEOUT", "600")

    def score(captions, name):
        if not (source := tmp_path / f"{name}.txt").exists():
            source.write_text("\n".join(captions))
        done = cli("score", source, "--out", tmp_path / name, "--judge", f"{server}/v1")
        assert done.returncode == 0, done.stderr
        return rows_of(tmp_path / name).to_pylist()

    rows = score(CAPTIONS, "judged")
    assert sorted(row["caption"] for row in rows) == sorted(CAPTIONS)
    for row in rows:
        scores = {name: row[f"ncam_{name}"] for name in GUIDELINES}
        if row["status"] == "not_judged":
            assert set(scores.values()) == {None} and not row["findings"]
            continue
        assert row["status"] == "ok" and all(0 <= value <= 1 for value in scores.values())
        at_fault = {name for name, value in scores.items() if value < 1}
        assert {each["rule"] for each in row["findings"]} == {f"{name}.judge" for name in at_fault}
        assert all(row["caption"][each["start"] : each["end"]] for each in row["findings"])

    made = tokens_made(server)
    assert made > 0
    assert score(CAPTIONS, "judged") == rows
    judged = {row["caption"]: row["findings"] for row in rows if row["status"] == "ok"}
    assert judged, "the rubric's own example fits the first caption, and this model copies it"
    assert {row["caption"]: row["findings"] for row in score(judged, "cached")} == judged
    assert tokens_made(server) == made
