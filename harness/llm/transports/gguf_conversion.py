"""Turn a Llama-architecture safetensors checkpoint into a Q8_0 GGUF file, with NumPy alone."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray

from harness.runtime.errors import InputError

_Q8 = gguf.GGMLQuantizationType.Q8_0
_Q8_BLOCK = 32
# llama.cpp names the rule that splits text before BPE. A wrong one garbles every prompt quietly,
# so only the layouts recognised here are converted.
_PRE_TOKENIZERS: dict[tuple[str, ...], str] = {
    ("Digits", "ByteLevel"): "smollm",
    ("ByteLevel",): "gpt-2",
}


def convert(checkpoint: Path, target: Path, name: str) -> None:
    config, tokenizer = _json(checkpoint / "config.json"), _json(checkpoint / "tokenizer.json")
    steps = tokenizer.get("pre_tokenizer") or {}
    splitter = _PRE_TOKENIZERS.get(
        tuple(s.get("type") for s in steps.get("pretokenizers", [steps]))
    )
    if config.get("model_type") != "llama" or config.get("rope_scaling") or not splitter:
        raise InputError(
            f"Cannot convert {name}: only the Llama architecture with plain rotary positions and "
            "a SmolLM or GPT-2 style tokenizer is supported. Name a GGUF build of it instead."
        )
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_vocabulary(writer, checkpoint, tokenizer, config["vocab_size"])
    writer.add_tokenizer_pre(splitter)
    _add_weights(writer, checkpoint, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_vocabulary(
    writer: gguf.GGUFWriter, checkpoint: Path, tokenizer: dict[str, Any], size: int
) -> None:
    tokens = [f"[PAD{index}]" for index in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for token, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = token, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer, quiet=True)


def _add_weights(writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = config["num_attention_heads"]
    rotated = {"q_proj": heads, "k_proj": config.get("num_key_value_heads", heads)}
    for name, weights in _tensors(checkpoint):
        target = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if target is None or "rotary_emb" in name:
            continue
        if count := rotated.get(name.split(".")[-2]):
            # Transformers keeps the two halves of each rotary pair apart; llama.cpp interleaves.
            halves = weights.reshape(count, 2, -1, *weights.shape[1:])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 2 and weights.shape[1] % _Q8_BLOCK == 0:
            writer.add_tensor(target, gguf.quants.quantize(weights, _Q8), raw_dtype=_Q8)
        else:
            writer.add_tensor(target, weights)


def _tensors(checkpoint: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    for shard in sorted(checkpoint.glob("*.safetensors")):
        tensors = safetensors.deserialize(shard.read_bytes())  # type: ignore[no-untyped-call]
        for name, tensor in sorted(tensors):
            if tensor["dtype"] == "BF16":  # the upper half of a float32; NumPy has no such type
                values = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4")
            else:
                values = np.frombuffer(
                    tensor["data"], {"F16": "<f2", "F32": "<f4"}[tensor["dtype"]]
                )
            yield name, values.astype(np.float32, copy=False).reshape(tensor["shape"])
