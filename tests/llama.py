"""llama.cpp's server, with SmolLM2 or SmolVLM. They are published as safetensors, it reads only
GGUF, and conda-forge's package lacks its converter."""

import contextlib
import json
import subprocess

import gguf
import ml_dtypes  # noqa: F401  (gives NumPy bfloat16)
import urllib3
from safetensors.numpy import load_file

from capvet.models.pretrained.download import download
from tests.support import background, free_port, is_listening, tool, wait_for

_VISION = ("model.vision_model.", "model.connector.")


def program():
    return tool("llama.cpp", "bin/llama-server")


class Published:
    def __init__(self, name):
        program()  # without it the test is skipped, and needs no download
        folder = download(name, ["*.json", "model.safetensors"])
        self.config, self.tokenizer, self.chat = (
            json.loads((folder / f"{name}.json").read_bytes())
            for name in ("config", "tokenizer", "tokenizer_config")
        )
        self.weights = load_file(folder / "model.safetensors")


def write_model(published, file):
    """The language model, in 8 bits."""
    config, tokenizer = published.config.get("text_config", published.config), published.tokenizer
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
    ):
        add(config[key])
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    vocabulary = tokenizer["model"]["vocab"] | special
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = (gguf.TokenType.NORMAL, gguf.TokenType.CONTROL)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds[token in special] for token in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_eos_token_id(special[published.chat["eos_token"]])
    writer.add_chat_template(published.chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, weights in published.weights.items():
        if name.startswith(_VISION):
            continue
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not halves
            halves = weights.reshape(-1, 2, half, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        packed = gguf.quants.quantize(weights.astype("float32"), kind)
        own = names.get_name(name.replace("text_model.", ""), [".weight"])
        writer.add_tensor(own, packed, raw_dtype=kind)
    _finish(writer)


def write_projector(published, file):
    """The vision tower. To be quick it sees one tile, at half of its width and height."""
    config, writer = published.config["vision_config"], gguf.GGUFWriter(file, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type("idefics3")
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    writer.add_vision_image_size(config["image_size"] // 2)
    writer.add_vision_projector_scale_factor(published.config["scale_factor"])
    writer.add_vision_projection_dim(published.config["text_config"]["hidden_size"])
    for add, key in (
        (writer.add_vision_patch_size, "patch_size"),
        (writer.add_vision_embedding_length, "hidden_size"),
        (writer.add_vision_feed_forward_length, "intermediate_size"),
        (writer.add_vision_block_count, "num_hidden_layers"),
        (writer.add_vision_head_count, "num_attention_heads"),
        (writer.add_vision_attention_layernorm_eps, "layer_norm_eps"),
    ):
        add(config[key])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, config["num_hidden_layers"])
    side = config["image_size"] // config["patch_size"]
    for name, weights in published.weights.items():
        if "position_embedding" in name:
            weights = weights.reshape(side, side, -1)[::2, ::2].reshape(-1, weights.shape[1])
        if name.startswith(_VISION):
            writer.add_tensor(names.get_name(name, [".weight", ".bias"]), weights.astype("float32"))
    _finish(writer)


def _finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextlib.contextmanager
def serving(*flags):
    """Gives the server's address, for the length of the block."""
    port = free_port()
    command = [
        *(program(), *flags, "--host", "127.0.0.1", "--port", port, "--metrics", "--no-warmup"),
        *("--threads", 1, "--ctx-size", 4096),
        # conda-forge builds it without AVX, so only float32 attention is quick.
        *("--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"),
    ]
    url = f"http://127.0.0.1:{port}"
    with background(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:

        def is_ready():
            assert process.poll() is None, "llama-server has stopped"
            return is_listening(port) and urllib3.request("GET", f"{url}/health").status == 200

        wait_for(is_ready, "llama.cpp")
        yield url


def metric(server, name):
    metrics = urllib3.request("GET", f"{server}/metrics").data.decode().splitlines()
    (line,) = (line for line in metrics if line.startswith(f"llamacpp:{name} "))
    return float(line.split()[1])
