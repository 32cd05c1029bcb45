"""Convert a SmolLM or dense Granite checkpoint to quantised GGUF, a few rows at a time."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from ipse.models.download import progress_bar
from ipse.models.install import unconvertible

# For each `model_type`, llama.cpp's names for the architecture and for the way text is split.
_FAMILIES = {
    "llama": ("llama", "smollm"),
    "smollm3": ("smollm3", "smaug-bpe"),
    "granitemoehybrid": ("granite", "dbrx"),
}
_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class _Tensor:
    file: Path
    name: str
    shape: tuple[int, ...]
    offset: int
    kind: gguf.GGMLQuantizationType

    @property
    def converted_bytes(self) -> int:
        return math.prod(gguf.quant_shape_to_byte_shape(self.shape, self.kind))


def convert(source: Path, target: Path, name: str, quantization: str) -> None:
    try:
        config = json.loads((source / "config.json").read_bytes())
        architecture, splitting = _FAMILIES[config["model_type"]]
        with closing(gguf.GGUFWriter(target, architecture)) as out:
            out.add_name(name)
            _add_tokenizer(out, source, splitting)
            _write(out, source, config, gguf.GGMLQuantizationType[quantization])
    except (ValueError, LookupError) as error:
        raise unconvertible(source) from error


def _write(
    writer: gguf.GGUFWriter, source: Path, config: dict[str, Any], kind: gguf.GGMLQuantizationType
) -> None:
    head_size = config["hidden_size"] // config["num_attention_heads"]
    _add_architecture(writer, config, head_size)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    shards = sorted(source.glob("*.safetensors"))
    stored = [tensor for shard in shards for tensor in _list_tensors(shard, kind)]
    tensors = [part for tensor in stored for part in _as_llama(tensor)]
    for tensor in tensors:
        name = names[tensor.name.removesuffix(".weight")] + ".weight"
        size = tensor.converted_bytes
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, tensor.kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    # The writer's own method wants each tensor whole, and loses errno on a full disk.
    assert writer.fout
    out = writer.fout[0]
    with progress_bar(sum(tensor.converted_bytes for tensor in tensors)) as progress:
        for tensor in tensors:
            writer.write_padding(out, out.tell())
            for rows in _read_rows(tensor, head_size):
                progress.update(out.write(gguf.quantize(rows, tensor.kind).tobytes()))
    writer.write_padding(out, out.tell())
    out.flush()
    os.fsync(out.fileno())


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any], head_size: int) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(head_size)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if writer.arch == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, splitting: str) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    # A control token is left out of a reply, and one such as <code> or <tool_call> must not be.
    kinds = {
        token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
        for token in added
    }
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    declared = gguf.SpecialVocab(source, load_merges=True)
    declared.add_special_token.setdefault("bos", False)
    if (template := _TEMPLATES / f"{writer.arch}.jinja").is_file():
        declared.chat_template = template.read_text(encoding="utf-8")
    declared.add_to_gguf(writer, quiet=True)


def _list_tensors(shard: Path, kind: gguf.GGMLQuantizationType) -> Iterator[_Tensor]:
    with shard.open("rb") as weights:
        header_size = int.from_bytes(weights.read(8), "little")
        if header_size > shard.stat().st_size:
            raise ValueError("not a safetensors file")
        header = json.loads(weights.read(header_size))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        shape, offset = tuple(entry["shape"]), 8 + header_size + entry["data_offsets"][0]
        if len(shape) == 1:
            yield _Tensor(shard, name, shape, offset, gguf.GGMLQuantizationType.F32)
        elif "embed" in name:  # It is the output layer too, which suffers most from rounding.
            yield _Tensor(shard, name, shape, offset, gguf.GGMLQuantizationType.Q8_0)
        else:
            yield _Tensor(shard, name, shape, offset, kind)


def _as_llama(tensor: _Tensor) -> list[_Tensor]:
    """Granite stacks the gate and the up projection in one matrix, and names its layers anew."""
    layer, found, _ = tensor.name.partition("shared_mlp.input_linear")
    if not found:
        name = tensor.name.replace("shared_mlp.output_linear", "mlp.down_proj")
        return [replace(tensor, name=name)]
    shape = (tensor.shape[0] // 2, tensor.shape[1])
    return [
        replace(tensor, name=f"{layer}mlp.{part}.weight", shape=shape, offset=offset)
        for part, offset in (
            ("gate_proj", tensor.offset),
            ("up_proj", tensor.offset + 2 * math.prod(shape)),
        )
    ]


def _read_rows(tensor: _Tensor, step: int) -> Iterator[NDArray[np.float32]]:
    """Yield the tensor in float32, `step` rows (one attention head) at a time."""
    width = tensor.shape[-1]
    height = math.prod(tensor.shape[:-1])
    with tensor.file.open("rb") as weights:
        weights.seek(tensor.offset)
        for first in range(0, height, step):
            count = min(step, height - first)
            halves = np.frombuffer(weights.read(2 * count * width), "<u2").reshape(count, width)
            rows = (halves.astype(np.uint32) << 16).view(np.float32)
            if tensor.name.endswith(("q_proj.weight", "k_proj.weight")):
                # llama.cpp rotates adjacent pairs of a head's rows, transformers its two halves.
                rows = rows.reshape(2, -1, width).swapaxes(0, 1).reshape(count, width)
            yield rows
