"""A SigLIP checkpoint in the published layout, with random weights, small enough to run at once."""

import json
import string

import numpy as np

WIDTH, SIDE, PATCH, TOKENS = 16, 28, 2, 64


def write_tiny_siglip(folder, seed=0, text_width=WIDTH, side=SIDE, patch=PATCH):
    """Fill ``folder`` and give it back. Each character of a text is a token."""
    from safetensors.numpy import save_file

    vocabulary = ["<pad>", "</s>", "<unk>", *string.ascii_lowercase, *string.digits, " "]
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2}
    settings = {
        "config": {
            "model_type": "siglip",
            "text_config": {**sizes, "hidden_size": text_width},
            "vision_config": {**sizes, "image_size": side, "patch_size": patch},
        },
        "preprocessor_config": {"resample": 2},
        "tokenizer_config": {"pad_token": "<pad>"},
        "tokenizer": _tokenizer(vocabulary),
    }
    for name, content in settings.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    random = np.random.default_rng(seed)
    tensors = {
        name: random.normal(0, 0.3, shape).astype(np.float32)
        + ("norm" in name and "weight" in name)
        for name, shape in _shapes(len(vocabulary), text_width, side, patch).items()
    }
    scale = {"logit_scale": np.float32([1]), "logit_bias": np.float32([-9])}
    save_file(tensors | scale, folder / "model.safetensors")
    return folder


def _tokenizer(vocabulary):
    text, end = (
        {"Sequence": {"id": "A", "type_id": 0}},
        {"SpecialToken": {"id": "</s>", "type_id": 0}},
    )
    return {
        "version": "1.0",
        "added_tokens": [],
        "model": {
            "type": "BPE",
            "unk_token": "<unk>",
            "vocab": {token: number for number, token in enumerate(vocabulary)},
            "merges": [],
        },
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [text, end],
            "pair": [text, {"Sequence": {"id": "B", "type_id": 0}}, end],
            "special_tokens": {"</s>": {"id": "</s>", "ids": [1], "tokens": ["</s>"]}},
        },
    }


def _shapes(vocabulary, text_width, side, patch):
    def mlp(width):
        return {"mlp.fc1": (2 * width, width), "mlp.fc2": (width, 2 * width)}

    def block(width):
        projections = {f"self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
        return {"layer_norm1": (width,), "layer_norm2": (width,), **mlp(width), **projections}

    pool = {"attention.out_proj": (WIDTH, WIDTH), "layernorm": (WIDTH,), **mlp(WIDTH)}
    layers = {
        "text_model.final_layer_norm": (text_width,),
        "text_model.head": (WIDTH, text_width),
        "vision_model.post_layernorm": (WIDTH,),
        "vision_model.embeddings.patch_embedding": (WIDTH, 3, patch, patch),
        **{f"vision_model.head.{name}": shape for name, shape in pool.items()},
        **{
            f"{tower}_model.encoder.layers.0.{name}": shape
            for tower, width in (("text", text_width), ("vision", WIDTH))
            for name, shape in block(width).items()
        },
    }
    return {
        **{f"{name}.weight": shape for name, shape in layers.items()},
        **{f"{name}.bias": shape[:1] for name, shape in layers.items()},
        "text_model.embeddings.token_embedding.weight": (vocabulary, text_width),
        "text_model.embeddings.position_embedding.weight": (TOKENS, text_width),
        "vision_model.embeddings.position_embedding.weight": ((side // patch) ** 2, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
    }
