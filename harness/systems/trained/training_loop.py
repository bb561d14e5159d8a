"""Gradient descent in PyTorch that keeps the epoch that did best on development data."""

import random
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import Any

import torch

from harness.runtime.executor import batched
from harness.runtime.progress import tracked
from harness.systems.trained.saved import Arrays

BATCH = 16
_SORTED_TOGETHER = 20 * BATCH  # this many examples at a time are sorted by length, to pad less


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
    decays: bool = False,
) -> None:
    """Train the network, and leave it at its best epoch.

    `losses` takes the numbers of a batch of examples and yields its loss, whole or in parts.
    Only one part's activations are held at a time. If the rate `decays`, it falls evenly to zero.
    """
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.01)
    steps = epochs * ceil(len(lengths) / BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0 if decays else 1, steps)
    generator, order = random.Random(seed), list(range(len(lengths)))
    best_score, best_weights = float("-inf"), weights_of(network)
    for epoch in range(1, epochs + 1):
        generator.shuffle(order)
        runs = (sorted(run, key=lengths.__getitem__) for run in batched(order, _SORTED_TOGETHER))
        batches = [batch for run in runs for batch in batched(run, BATCH)]
        generator.shuffle(batches)
        network.train()
        for batch in tracked(batches, f"{name}, epoch {epoch} of {epochs}", len(batches)):
            optimiser.zero_grad()
            for loss in losses(batch):
                loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            schedule.step()
        network.eval()
        if (score := validation_score()) >= best_score:
            best_score, best_weights = score, weights_of(network)
    restore(network, best_weights)


def weights_of(network: Any) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def restore(network: Any, weights: Arrays) -> None:
    tensors = {name: torch.from_numpy(weights[name]) for name in network.state_dict()}
    network.load_state_dict(tensors)
    network.eval()
