"""A hub transformer behind NumPy arrays. Text longer than its window is read in several."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from harness.runtime.errors import InputError
from harness.runtime.hub import fetching
from harness.text.embeddings import unit

Array = NDArray[Any]
WINDOW = 512
_BATCH_TOKENS = 2048

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Window(NamedTuple):
    ids: Array
    words: Array
    """The word that each token belongs to; -1 for a special token."""


class Transformer:
    def __init__(self, name: str) -> None:
        self.name = name
        self.tokenizer = self._load(transformers.AutoTokenizer, add_prefix_space=True)
        self._window = min(WINDOW, self.tokenizer.model_max_length)

    def windows(self, words: Sequence[str]) -> list[Window]:
        found = self._split(list(words), is_split_into_words=True)
        return [
            Window(np.array(ids), np.array([-1 if w is None else w for w in found.word_ids(n)]))
            for n, ids in enumerate(found["input_ids"])
        ]

    def states(self, ids: Array) -> Array:
        """The last layer, for rows of equal length."""
        batches = torch.from_numpy(ids).split(max(1, _BATCH_TOKENS // ids.shape[1]))
        return np.concatenate([self._encoder(each).last_hidden_state.numpy() for each in batches])

    def word_vectors(self, words: Sequence[str]) -> Array:
        """Each word in context: the mean of its tokens."""
        windows = self.windows(words)
        states = np.concatenate([self.states(window.ids[None])[0] for window in windows])
        owners = np.concatenate([window.words for window in windows]) + 1
        sums = np.zeros((len(words) + 1, states.shape[1]))
        np.add.at(sums, owners, states)
        return np.asarray(sums / np.bincount(owners, minlength=len(sums)).clip(1)[:, None])[1:]

    def embed(self, texts: Sequence[str]) -> Array:
        """Each text on its own: the unit mean of its tokens."""
        found = self._split(list(texts))
        rows = zip(found["input_ids"], found["overflow_to_sample_mapping"], strict=True)
        sums = np.zeros((len(texts), self._encoder.config.hidden_size))
        for _, same in groupby(sorted(rows, key=lambda r: len(r[0])), lambda r: len(r[0])):
            ids, owners = zip(*same, strict=True)
            np.add.at(sums, list(owners), self.states(np.array(ids)).sum(axis=1))
        return unit(sums)

    def attention(self, ids: Array) -> list[Array]:
        """For each layer, the attention of each head from each token to each token."""
        found = self._eager(torch.from_numpy(ids[None]), output_attentions=True)
        return [layer[0].numpy() for layer in found.attentions]

    def likelihoods(self, text: str, lead_in: str, endings: Sequence[str]) -> tuple[Array, Array]:
        """The log-probability and token count of each ending, after the text and the lead-in."""
        model, tokenizer = self._encoder_decoder, self.tokenizer
        read = model.get_encoder()(tokenizer(text, return_tensors="pt").input_ids).last_hidden_state
        lead = [
            model.config.decoder_start_token_id,
            *tokenizer.encode(lead_in, add_special_tokens=False),
        ]
        sums: list[float] = []
        pieces = tokenizer(list(endings), add_special_tokens=False).input_ids
        for start in range(0, len(pieces), 16):
            batch = pieces[start : start + 16]
            width = max(map(len, batch))
            ids = torch.tensor([lead + each + [0] * (width - len(each)) for each in batch])
            states = (read.expand(len(batch), -1, -1),)
            logits = model(encoder_outputs=states, decoder_input_ids=ids, use_cache=False).logits
            chances = logits[:, len(lead) - 1 : -1].log_softmax(-1)
            chosen = chances.gather(2, ids[:, len(lead) :, None])[..., 0]
            sums += [float(row[: len(each)].sum()) for row, each in zip(chosen, batch, strict=True)]
        return np.array(sums), np.array(list(map(len, pieces))).clip(1)

    def input_vectors(self) -> Array:
        return np.asarray(self._encoder.get_input_embeddings().weight.numpy())

    def classifier(self, labels: int) -> Any:
        """The encoder with a new, untrained head."""
        kind = transformers.AutoModelForSequenceClassification
        return self._load(
            kind, dtype=torch.float32, num_labels=labels, ignore_mismatched_sizes=True
        )

    def padded_windows(self, text: str) -> Any:
        """The text's windows, as one batch."""
        inputs = self._split([text], padding=True, return_tensors="pt")
        del inputs["overflow_to_sample_mapping"]
        return inputs

    def _split(self, text: list[str], **options: Any) -> Any:
        return self.tokenizer(
            text,
            truncation=True,
            max_length=self._window,
            return_overflowing_tokens=True,
            **options,
        )

    @cached_property
    def _encoder(self) -> Any:
        model = self._frozen(transformers.AutoModel)
        return model.get_encoder() if model.config.is_encoder_decoder else model

    @cached_property
    def _eager(self) -> Any:
        return self._frozen(transformers.AutoModel, attn_implementation="eager")

    @cached_property
    def _encoder_decoder(self) -> Any:
        if not self._load(transformers.AutoConfig).is_encoder_decoder:
            raise InputError(f"{self.name} is not an encoder-decoder model, such as T5.")
        return self._frozen(transformers.AutoModelForSeq2SeqLM)

    def _frozen(self, kind: Any, **options: Any) -> Any:
        return self._load(kind, dtype=torch.float32, **options).requires_grad_(False)

    def _load(self, kind: Any, **options: Any) -> Any:
        with fetching(self.name):
            return kind.from_pretrained(self.name, trust_remote_code=False, **options)
