"""A hub transformer behind NumPy arrays. Text longer than its window is read in several."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import torch
import transformers

from harness.runtime.errors import InputError
from harness.runtime.executor import batched
from harness.runtime.hub import fetching
from harness.text.embeddings import unit

WINDOW = 512
_BATCH_TOKENS = 2048
_ENDINGS_AT_ONCE = 16

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Transformer:
    def __init__(self, name: str) -> None:
        self.name = name
        self.tokenizer = self._load(transformers.AutoTokenizer, add_prefix_space=True)
        self._window = min(WINDOW, self.tokenizer.model_max_length)

    def windows(self, words: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each window's token ids, and the word that each belongs to, or -1 if it is special."""
        encoded = self._split(list(words), is_split_into_words=True)
        return [
            (np.array(ids), np.array([-1 if w is None else w for w in encoded.word_ids(n)]))
            for n, ids in enumerate(encoded["input_ids"])
        ]

    def states(self, ids: np.ndarray) -> np.ndarray:
        """The last layer, for rows of equal length."""
        batches = torch.from_numpy(ids).split(max(1, _BATCH_TOKENS // ids.shape[1]))
        return np.concatenate([self._encoder(rows).last_hidden_state.numpy() for rows in batches])

    def encode(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each word's vector in its context, and the text's: the mean of its windows' [CLS]."""
        windows = self.windows(words)
        states = [self.states(ids[None])[0] for ids, _ in windows]
        owners = np.concatenate([word_numbers for _, word_numbers in windows])
        first_tokens = np.mean([window[0] for window in states], axis=0)
        return _word_means(np.concatenate(states), owners, len(words)), first_tokens

    def encode_with_attention(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each word's vector, and the attention that its tokens receive in the last layer."""
        states, received = [], []
        windows = self.windows(words)
        for ids, _ in windows:
            output = self._eager(torch.from_numpy(ids[None]), output_attentions=True)
            states.append(output.last_hidden_state[0].numpy())
            received.append(output.attentions[-1][0].numpy().mean(axis=0).sum(axis=0))
        owners = np.concatenate([word_numbers for _, word_numbers in windows])
        by_word = np.bincount(owners + 1, np.concatenate(received), len(words) + 1)[1:]
        return _word_means(np.concatenate(states), owners, len(words)), by_word

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A text's vector is the mean of its tokens, scaled to unit length."""
        encoded = self._split(list(texts))
        rows = zip(encoded["input_ids"], encoded["overflow_to_sample_mapping"], strict=True)
        sums = np.zeros((len(texts), self._encoder.config.hidden_size))
        for _, same in groupby(sorted(rows, key=lambda r: len(r[0])), lambda r: len(r[0])):
            ids, owners = zip(*same, strict=True)
            np.add.at(sums, list(owners), self.states(np.array(ids)).sum(axis=1))
        return unit(sums)

    def attention(self, ids: np.ndarray) -> list[np.ndarray]:
        """For each layer, the attention of each head from each token to each token."""
        output = self._eager(torch.from_numpy(ids[None]), output_attentions=True)
        return [layer[0].numpy() for layer in output.attentions]

    def likelihoods(
        self, text: str, lead_in: str, endings: Sequence[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log-probability and token count of each ending, after the text and the lead-in."""
        model, tokenizer = self._encoder_decoder, self.tokenizer
        text_ids = tokenizer(text, return_tensors="pt").input_ids
        text_states = model.get_encoder()(text_ids).last_hidden_state
        lead = [model.config.decoder_start_token_id]
        lead += tokenizer.encode(lead_in, add_special_tokens=False)
        sums: list[float] = []
        pieces = tokenizer(list(endings), add_special_tokens=False).input_ids
        for batch in batched(pieces, _ENDINGS_AT_ONCE):
            width = max(map(len, batch))
            ids = torch.tensor([lead + end + [0] * (width - len(end)) for end in batch])
            states = (text_states.expand(len(batch), -1, -1),)
            logits = model(encoder_outputs=states, decoder_input_ids=ids, use_cache=False).logits
            chances = logits[:, len(lead) - 1 : -1].log_softmax(-1)
            chosen = chances.gather(2, ids[:, len(lead) :, None])[..., 0]
            sums += [float(row[: len(end)].sum()) for row, end in zip(chosen, batch, strict=True)]
        return np.array(sums), np.array(list(map(len, pieces))).clip(1)

    def input_vectors(self) -> np.ndarray:
        return np.asarray(self._encoder.get_input_embeddings().weight.numpy())

    def classifier(self, labels: int) -> Any:
        """The encoder with a new, untrained head."""
        kind = transformers.AutoModelForSequenceClassification
        return self._load(
            kind, dtype=torch.float32, num_labels=labels, ignore_mismatched_sizes=True
        )

    def encoder_decoder(self) -> Any:
        """A new copy of the whole model, which may be trained."""
        if not self._load(transformers.AutoConfig).is_encoder_decoder:
            raise InputError(f"{self.name} is not an encoder-decoder model, such as T5.")
        return self._load(transformers.AutoModelForSeq2SeqLM, dtype=torch.float32)

    def padded_windows(self, text: str) -> Any:
        """The text's windows, as one batch."""
        inputs = self._split([text], padding=True, return_tensors="pt")
        del inputs["overflow_to_sample_mapping"]
        return inputs

    def _split(self, text: list[str], **options: Any) -> Any:
        options |= {"truncation": True, "return_overflowing_tokens": True}
        return self.tokenizer(text, max_length=self._window, **options)

    @cached_property
    def _encoder(self) -> Any:
        return self._without_decoder()

    @cached_property
    def _eager(self) -> Any:
        return self._without_decoder(attn_implementation="eager")

    @cached_property
    def _encoder_decoder(self) -> Any:
        return self.encoder_decoder().requires_grad_(False)

    def _without_decoder(self, **options: Any) -> Any:
        model = self._frozen(transformers.AutoModel, **options)
        return model.get_encoder() if model.config.is_encoder_decoder else model

    def _frozen(self, kind: Any, **options: Any) -> Any:
        return self._load(kind, dtype=torch.float32, **options).requires_grad_(False)

    def _load(self, kind: Any, **options: Any) -> Any:
        with fetching(self.name):
            return kind.from_pretrained(self.name, trust_remote_code=False, **options)


def _word_means(states: np.ndarray, owners: np.ndarray, words: int) -> np.ndarray:
    """A word's vector is the mean of its tokens. Special tokens have the owner -1."""
    sums = np.zeros((words + 1, states.shape[1]))
    np.add.at(sums, owners + 1, states)
    return np.asarray(sums / np.bincount(owners + 1, minlength=len(sums)).clip(1)[:, None])[1:]
