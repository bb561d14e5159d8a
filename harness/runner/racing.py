"""Predicting a growing random sample, and no longer asking the systems that are clearly behind."""

import random
from collections.abc import Sequence
from itertools import pairwise

from harness.data.prediction import Prediction, Predictions
from harness.results.results import Results
from harness.runner.fitting import FittedSystem, predict_all
from harness.runner.splits import Splits
from harness.scoring.racing import Race
from harness.systems.base import Context

_DROPPED = Prediction(status="dropped")
_MOST_FAILED_SHARE = 0.1


def race(
    fits: Sequence[FittedSystem], splits: Splits, empty: Results, context: Context
) -> Predictions:
    """`empty` has no predictions yet, and says how each batch is to be scored."""
    order, metric = list(range(len(splits.posts))), context.scoring.main_metric
    random.Random(context.seed).shuffle(order)
    contest = Race([fitted.name for fitted in fits], len(order), metric)
    predictions: Predictions = {}
    failing: set[str] = set()
    for start, end in pairwise([0, *contest.looks]):
        batch, asked = order[start:end], {*contest.running, *failing}
        posts = [splits.asked[n] for n in batch]
        answers = predict_all([fitted for fitted in fits if fitted.name in asked], posts, context)
        for name, draws in answers.items():
            whole = predictions.setdefault(name, [[_DROPPED] * len(order) for _ in draws])
            for kept, draw in zip(whole, draws, strict=True):
                for place, prediction in zip(batch, draw, strict=True):
                    kept[place] = prediction
        # A system that lacks many answers has not lost, and must not shrink the others' sample.
        failing |= {name for name, [draw, *_] in answers.items() if _lacks_many(draw)}
        contest.running = [name for name in contest.running if name not in failing]
        racing = {name: answers[name] for name in contest.running}
        scored = empty.with_predictions([splits.posts[n] for n in batch], racing)
        failing |= set(scored.set_apart_systems)
        contest.running = scored.scored_systems
        if contest.running and end < len(order):
            samples = scored.primary.by_system().items()
            contest.observe({name: metric.terms(counts).mean(axis=0) for name, counts in samples})
    return predictions


def _lacks_many(predictions: Sequence[Prediction]) -> bool:
    failed = sum(prediction.status == "failed" for prediction in predictions)
    return failed > _MOST_FAILED_SHARE * len(predictions)
