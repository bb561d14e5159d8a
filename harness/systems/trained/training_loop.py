"""Gradient descent in PyTorch that keeps the epoch that did best on development data."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from harness.runtime.progress import tracked
from harness.systems.trained.saved import Arrays

BATCH = 16
_BATCHES_SORTED = 20  # examples are sorted by length within this many batches, to pad less


def train_network(
    network: Any,
    lengths: Sequence[int],
    losses: Callable[[list[int]], Iterator[Any]],
    validation_score: Callable[[], float],
    *,
    name: str,
    epochs: int,
    rate: float,
    seed: int,
) -> None:
    """Train the network, and leave it at its best epoch.

    `losses` takes the numbers of a batch of examples and yields its loss, whole or in parts.
    Only one part's activations are held at a time.
    """
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.01)
    chance, order = random.Random(seed), list(range(len(lengths)))
    best, kept = float("-inf"), weights_of(network)
    for epoch in range(1, epochs + 1):
        chance.shuffle(order)
        step = BATCH * _BATCHES_SORTED
        runs = (
            sorted(order[n : n + step], key=lengths.__getitem__) for n in range(0, len(order), step)
        )
        batches = [run[n : n + BATCH] for run in runs for n in range(0, len(run), BATCH)]
        chance.shuffle(batches)
        network.train()
        for batch in tracked(batches, f"{name}, epoch {epoch} of {epochs}", len(batches)):
            optimiser.zero_grad()
            for loss in losses(batch):
                loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
        network.eval()
        if (found := validation_score()) >= best:
            best, kept = found, weights_of(network)
    restore(network, kept)


def weights_of(network: Any) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def restore(network: Any, weights: Arrays) -> None:
    network.load_state_dict(
        {name: torch.from_numpy(weights[name]) for name in network.state_dict()}
    )
    network.eval()
