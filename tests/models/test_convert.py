"""Checkpoints of one tiny layer, installed from the cache and read back with gguf's own reader."""

import json

import gguf
import numpy as np
import pytest

from ipse.errors import ModelError
from ipse.models.catalog import KnownModel, install
from ipse.models.gguf_header import Header, read_header

WIDTH, WIDE, HEAD = 32, 64, 4
TOKENS = ["a", "b", "ab", "<end>"]
TEMPLATE = "{{ messages[0].content }}<end>"
CONFIG = {
    "num_hidden_layers": 1,
    "max_position_embeddings": 512,
    "hidden_size": WIDTH,
    "intermediate_size": WIDE,
    "num_attention_heads": WIDTH // HEAD,
    "num_key_value_heads": 2,
    "rope_theta": 10_000.0,
    "rms_norm_eps": 1e-5,
}
GRANITE = {
    "model_type": "granitemoehybrid",
    "attention_multiplier": 0.25,
    "embedding_multiplier": 12.0,
    "residual_multiplier": 0.5,
    "logits_scaling": 4.0,
}


def weights(seed, *shape):
    """Whole numbers that reach 127 in each block of 32, so bfloat16 and Q8_0 hold them exactly."""
    values = np.random.default_rng(seed).integers(-127, 128, shape).astype(np.float32)
    values[..., ::32] = 127
    return values


GATE, UP, DOWN = weights(1, WIDE, WIDTH), weights(2, WIDE, WIDTH), weights(3, WIDTH, WIDE)
EMBEDDING, KEY, NORM = weights(4, 4, WIDTH), weights(5, 2 * HEAD, WIDTH), weights(6, WIDTH)
LLAMA_MLP = {"mlp.gate_proj": GATE, "mlp.up_proj": UP, "mlp.down_proj": DOWN}
GRANITE_MLP = {"shared_mlp.input_linear": np.vstack([GATE, UP]), "shared_mlp.output_linear": DOWN}


def safetensors(tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        start, data = len(data), data + (values.view("<u4") >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("IPSE_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (folder := tmp_path / "acme--tiny").mkdir()
    return folder


def checkpoint(folder, family):
    is_granite = family == "granite"
    layer = {"self_attn.k_proj": KEY} | (GRANITE_MLP if is_granite else LLAMA_MLP)
    tensors = {"model.embed_tokens.weight": EMBEDDING, "model.norm.weight": NORM}
    tensors |= {f"model.layers.0.{name}.weight": values for name, values in layer.items()}
    named = list(tensors.items())
    shards = {"model.safetensors": named}
    if family == "smollm3":
        shards = {"model-1-of-2.safetensors": named[:3], "model-2-of-2.safetensors": named[3:]}
    for name, part in shards.items():
        (folder / name).write_bytes(safetensors(dict(part)))
    # SmolLM3 lists its added tokens only as such.
    vocabulary = TOKENS[:3] if family == "smollm3" else TOKENS
    added = [
        {"id": 3, "content": "<end>", "special": True},
        {"id": 4, "content": "<tool_call>", "special": False},
    ]
    documents = {
        "config.json": CONFIG | (GRANITE if is_granite else {"model_type": family}),
        "tokenizer.json": {
            "model": {"vocab": {token: n for n, token in enumerate(vocabulary)}, "merges": ["a b"]},
            "added_tokens": added,
        },
        "tokenizer_config.json": {"eos_token": "<end>"}
        | ({} if is_granite else {"chat_template": TEMPLATE}),
    }
    for name, content in documents.items():
        (folder / name).write_text(json.dumps(content))
    extra = ("chat_template.jinja",) if is_granite else ()
    for name in extra:
        (folder / name).write_text(TEMPLATE)
    return KnownModel("tiny", "acme/tiny", "Q8_0", 1, files=(*extra, *shards))


@pytest.mark.parametrize("family", ["llama", "smollm3", "granite"])
def test_each_family_gives_the_tensors_that_llama_cpp_expects(source, family):
    reader = gguf.GGUFReader(install(checkpoint(source, family)))
    found = {each.name: gguf.dequantize(each.data, each.tensor_type) for each in reader.tensors}
    expected = {
        "token_embd.weight": EMBEDDING,
        "output_norm.weight": NORM,
        "blk.0.attn_k.weight": KEY[[0, 2, 1, 3, 4, 6, 5, 7]],
        "blk.0.ffn_gate.weight": GATE,
        "blk.0.ffn_up.weight": UP,
        "blk.0.ffn_down.weight": DOWN,
    }
    np.testing.assert_equal(found, expected)
    assert not source.exists()


@pytest.mark.parametrize(
    ("family", "splitting", "scales"),
    [
        ("llama", "smollm", {}),
        (
            "granite",
            "dbrx",
            {
                "granite.attention.scale": 0.25,
                "granite.embedding_scale": 12,
                "granite.residual_scale": 0.5,
                "granite.logit_scale": 4,
            },
        ),
    ],
)
def test_the_scales_and_the_chat_template_come_along(source, family, splitting, scales):
    path = install(checkpoint(source, family))
    stated = {name: field.contents() for name, field in gguf.GGUFReader(path).fields.items()}
    assert (stated["general.architecture"], stated["tokenizer.ggml.pre"]) == (family, splitting)
    assert {name: value for name, value in stated.items() if name.endswith("scale")} == scales
    assert stated["tokenizer.chat_template"] == TEMPLATE
    assert stated["tokenizer.ggml.eos_token_id"] == 3
    assert stated["tokenizer.ggml.add_bos_token"] is False
    assert read_header(path) == Header(512, ("<end>", "<tool_call>"))


def test_smollm3_gets_a_template_without_a_date_or_a_switch_for_reasoning(source):
    fields = gguf.GGUFReader(install(checkpoint(source, "smollm3"))).fields
    assert fields["tokenizer.ggml.tokens"].contents() == [*TOKENS, "<tool_call>"]
    assert fields["tokenizer.ggml.token_type"].contents()[3:] == [
        gguf.TokenType.CONTROL,
        gguf.TokenType.USER_DEFINED,
    ]
    template = fields["tokenizer.chat_template"].contents()
    assert "Reasoning Mode: /no_think" in template
    assert "strftime" not in template and "enable_thinking" not in template


def test_weights_that_are_cut_short_install_nothing(source, tmp_path):
    model, file = checkpoint(source, "granite"), source / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-2])
    with pytest.raises(ModelError, match="cannot be converted; delete that folder"):
        install(model)
    assert not [path for path in tmp_path.glob("tiny.*") if path.suffix != ".lock"]
