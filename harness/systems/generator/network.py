"""An encoder-decoder that reads a text, and writes phrases with semicolons between them."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil
from typing import Any

import numpy as np
import torch
import transformers
from transformers.modeling_outputs import BaseModelOutput

from harness.runtime.errors import InputError
from harness.runtime.executor import batched
from harness.systems.trained.saved import Arrays
from harness.systems.trained.training_loop import train_network
from harness.text.transformer import Transformer

Ids = list[int]
Example = tuple[Ids, list[str]]
"""A window of text, and its phrases."""

SEPARATOR = ";"
_LIST_TOKENS, _MOST_LIST_TOKENS, _PHRASE_TOKENS = 64, 128, 12
_TOKENS_AT_ONCE = 2048  # in training; this bounds the memory
_ROWS, _WIDTH_STEP = 32, 128
_MOST_UNKNOWN = 0.1
_IGNORED = -100  # by the loss
_SPECIAL_TOKENS = ("decoder_start", "bos", "forced_bos", "eos", "pad")
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()  # It is three times as fast where it exists.


class Network:
    def __init__(self, checkpoint: str, window: int) -> None:
        transformer = Transformer(checkpoint)
        self._checkpoint, self._tokenizer = checkpoint, transformer.tokenizer
        self._window = min(window, self._tokenizer.model_max_length)
        self._model = model = transformer.encoder_decoder()
        self.is_t5 = "t5" in model.config.model_type
        self._list_tokens = _LIST_TOKENS
        self._separator = self._tokenizer.encode(f"a{SEPARATOR}", add_special_tokens=False)[-1]
        # A checkpoint's other settings, such as a summary's least length, are for another task.
        names = (f"{token}_token_id" for token in _SPECIAL_TOKENS)
        special = {name: getattr(model.generation_config, name) for name in names}
        model.generation_config = transformers.GenerationConfig(**special)

    def windows(self, text: str) -> list[Ids]:
        """The text in as few windows as will hold it, of about equal length."""
        special = self._tokenizer.num_special_tokens_to_add()
        length = max(1, len(self._tokenizer.encode(text, add_special_tokens=False)))
        size = ceil(length / ceil(length / (self._window - special))) + special
        options = {"max_length": size, "truncation": True, "return_overflowing_tokens": True}
        return list(self._tokenizer([text], **options).input_ids)

    def text(self, ids: Ids) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=True))

    def train(
        self, examples: Sequence[Example], dev: Sequence[Example], *, seed: int, **schedule: Any
    ) -> Arrays:
        """Return the weights that changed. The vocabulary's vectors stay as they were."""
        model, order = self._model, random.Random(seed)
        model.get_input_embeddings().requires_grad_(False)
        model.get_output_embeddings().requires_grad_(False)
        targets = [self._target(phrases) for _, phrases in examples]
        self._check_vocabulary(targets)

        def losses(batch: list[int]) -> Iterator[Any]:
            model.eval()  # So short a training is better, and a quarter faster, with no dropout.
            # In a shuffled list, any phrase may be the first, which `first_phrases` relies on.
            chosen = (examples[number] for number in batch)
            return self._losses([(ids, order.sample(p, len(p))) for ids, p in chosen])

        def validation_score() -> float:
            with torch.no_grad():
                return -sum(map(float, self._losses(sorted(dev, key=lambda e: len(e[0])))))

        lengths = [len(ids) for ids, _ in examples]
        train_network(model, lengths, losses, validation_score, seed=seed, decays=True, **schedule)
        trained = {n: p.detach().numpy() for n, p in model.named_parameters() if p.requires_grad}
        return trained | {"list_tokens": np.array(max(map(len, targets)))}

    def prepare(self, arrays: Arrays) -> None:
        """Get ready to write, with what `train` returned, or with nothing for the checkpoint."""
        weights = {name: torch.from_numpy(array) for name, array in arrays.items()}
        self._list_tokens = int(weights.pop("list_tokens", _LIST_TOKENS))
        self._model.load_state_dict(weights, strict=False)
        self._model.requires_grad_(False).eval()
        if _HAS_BFLOAT16:
            self._model.to(torch.bfloat16)

    def encode(self, window: Ids) -> Any:
        return self._model.get_encoder()(torch.tensor([window])).last_hidden_state[0]

    def lists(self, encoded: Sequence[Any]) -> list[list[str] | None]:
        """For each encoded window, the list that greedy decoding writes, or None if it is no list.

        Rounding depends on a batch's shape. So a window's batch has a fixed number of rows, and a
        width that its own length decides, and no other post can change its answer.
        """
        widths = [_WIDTH_STEP * ceil(len(states) / _WIDTH_STEP) for states in encoded]
        by_width = sorted(range(len(encoded)), key=widths.__getitem__)
        lists: dict[int, list[str] | None] = {}
        no_loops = transformers.LogitsProcessorList([self._without_loops])
        for width, numbers in groupby(by_width, widths.__getitem__):
            for batch in batched(numbers, _ROWS):
                states = encoded[0].new_zeros(_ROWS, width, encoded[0].shape[1])
                mask = torch.zeros(_ROWS, width, dtype=torch.long)
                for row, number in enumerate(batch + batch[:1] * (_ROWS - len(batch))):
                    length = len(encoded[number])
                    states[row, :length], mask[row, :length] = encoded[number], 1
                written = self._write(
                    states, mask, max_new_tokens=self._list_tokens, logits_processor=no_loops
                )
                lists |= dict(zip(batch, map(self._list, written), strict=False))
        return [lists[number] for number in range(len(encoded))]

    def first_phrases(self, encoded: Any, beams: int) -> list[str]:
        """The phrases that are likeliest to begin the list, best first, found by beam search."""
        end, separator = self._tokenizer.eos_token_id, self._separator

        def one_ending(_: Any, scores: Any) -> Any:
            """A phrase is the same whether or not the list goes on after it."""
            scores[:, separator] = scores[:, separator].logaddexp(scores[:, end])
            scores[:, end] = -torch.inf
            return scores

        written = self._write(
            encoded[None],
            torch.ones(1, len(encoded), dtype=torch.long),
            max_new_tokens=_PHRASE_TOKENS,
            num_beams=beams,
            num_return_sequences=beams,
            length_penalty=0.0,
            eos_token_id=separator,
            logits_processor=transformers.LogitsProcessorList([one_ending]),
        )
        return [phrase for ids in written for phrase in self._phrases(ids)]

    def _without_loops(self, rows: Any, scores: Any) -> Any:
        """Once a list has a phrase twice, no later phrase may begin with the same token.

        Greedy decoding would otherwise write it again and again. Until then nothing is barred,
        since "bread" and "bread flour" may both be right.
        """
        special = set(self._tokenizer.all_special_ids)
        for row, ids in enumerate(rows.tolist()):
            if ids[-1] == self._separator:
                runs = groupby((i for i in ids if i not in special), self._separator.__eq__)
                counts = Counter(tuple(run) for is_separator, run in runs if not is_separator)
                scores[row, [run[0] for run, count in counts.items() if count > 1]] = -torch.inf
        return scores

    def _write(self, states: Any, mask: Any, **options: Any) -> list[Ids]:
        """The token with which every row starts is left out, since BART's is its end token."""
        encoded = BaseModelOutput(last_hidden_state=states)
        rows = self._model.generate(encoder_outputs=encoded, attention_mask=mask, **options)
        return list(rows[:, 1:].tolist())

    def _list(self, ids: Ids) -> list[str] | None:
        """A model that never learnt to write lists runs out of room before its first separator."""
        return self._phrases(ids) or ([] if self._tokenizer.eos_token_id in ids else None)

    def _phrases(self, ids: Ids) -> list[str]:
        """If the list was cut off, its last phrase may be half written, and is dropped."""
        phrases = self.text(ids).split(SEPARATOR)
        whole = phrases if self._tokenizer.eos_token_id in ids else phrases[:-1]
        return list(filter(None, map(str.strip, whole)))

    def _target(self, phrases: Sequence[str]) -> Ids:
        text = f"{SEPARATOR} ".join(phrase.replace(SEPARATOR, ",") for phrase in phrases)
        options = {"max_length": _MOST_LIST_TOKENS, "truncation": True}
        return list(self._tokenizer(text_target=text, **options).input_ids)

    def _losses(self, examples: Sequence[Example]) -> Iterator[Any]:
        """The mean loss of a target token, in parts that add up to it."""
        pairs = [(ids, self._target(phrases)) for ids, phrases in examples]
        tokens = sum(len(target) for _, target in pairs)
        rows = max(1, _TOKENS_AT_ONCE // max(len(ids) for ids, _ in pairs))
        for part in batched(pairs, rows):
            texts, targets = zip(*part, strict=True)
            with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
                loss = self._model(
                    input_ids=_padded(texts, self._tokenizer.pad_token_id),
                    attention_mask=_padded([[1] * len(ids) for ids in texts], 0),
                    labels=_padded(targets, _IGNORED),
                ).loss
            yield loss * sum(map(len, targets)) / tokens

    def _check_vocabulary(self, targets: Sequence[Ids]) -> None:
        unknown = sum(target.count(self._tokenizer.unk_token_id) for target in targets)
        if unknown > _MOST_UNKNOWN * sum(map(len, targets)):
            raise InputError(
                f"{self._checkpoint} cannot write many of the characters in these labels. Choose "
                "a `checkpoint` that knows their language, such as google/mt5-small."
            )


def _padded(rows: Sequence[Ids], padding: int) -> Any:
    width = max(map(len, rows))
    return torch.tensor([row + [padding] * (width - len(row)) for row in rows])
