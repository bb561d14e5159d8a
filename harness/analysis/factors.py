"""What mattered in a grid: each factor's effect, and the best prompt on each model.

An effect is a mean over pairs of systems that differ in that factor alone. A system to which a
setting does not apply, such as a zero-shot prompt under `examples`, is in no pair for that setting.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from harness.analysis.rows import Table
from harness.scoring.arrays import known
from harness.scoring.contrasts import Scores, Weights, difference
from harness.scoring.statistics import ALPHA
from harness.systems.info import MODEL, PROMPT, SYSTEM, TRAIN

GUIDANCE, FEW_SHOT = "guidance", "few-shot"
_TWO_BY_TWO = {
    "basic": {GUIDANCE: "basic", FEW_SHOT: "none"},
    "zero-shot": {GUIDANCE: "basic", FEW_SHOT: "none"},
    "guided": {GUIDANCE: "guided", FEW_SHOT: "none"},
    "few-shot": {GUIDANCE: "basic", FEW_SHOT: "examples"},
    "few-shot-guided": {GUIDANCE: "guided", FEW_SHOT: "examples"},
}
_AVERAGED_EQUALLY = (SYSTEM, PROMPT, MODEL, GUIDANCE, FEW_SHOT)


class Cell(NamedTuple):
    """One combination of levels. A system fills several if they all send the same requests."""

    system: str
    levels: Mapping[str, str]


class _Effect(NamedTuple):
    weights: Weights
    pairs: int


def effects(cells: Sequence[Cell], scores: Scores) -> Table:
    """Each level of each factor against its first level; and then the interactions."""
    factors = dict.fromkeys(name for cell in cells for name in cell.levels)
    square = _two_by_two(cells)
    varied = [name for name in factors if name not in (SYSTEM, TRAIN)]  # TRAIN has its own curve.
    rows = [
        *(row for factor in varied for row in _main_effects(cells, factor)),
        *_main_effects(square, GUIDANCE),
        *_main_effects(square, FEW_SHOT),
        *_interactions(square, GUIDANCE, FEW_SHOT, "with"),
        *_interactions(cells, PROMPT, MODEL, "on"),
    ]
    return [_estimated(names, effect, scores) for names, effect in rows]


def best_prompts(cells: Sequence[Cell], scores: Scores) -> Table:
    """How far each prompt is behind the best on each model. The intervals hold all together."""
    prompts, models = _levels(cells, PROMPT), _levels(cells, MODEL)
    if min(len(prompts), len(models)) < 2:
        return []
    alpha, rows = ALPHA / (len(models) * (len(prompts) - 1)), []
    for model in models:
        on_model = _where(cells, MODEL, model)
        shared = scores.shared_by(cell.system for cell in on_model)
        means = {
            prompt: shared.contrast(_mean(_where(on_model, PROMPT, prompt)))
            for prompt in _levels(on_model, PROMPT)
        }
        best = max(means, key=lambda prompt: np.nan_to_num(means[prompt].value))
        for prompt, mean in means.items():
            lead = _effect(on_model, PROMPT, best, prompt)
            behind, low, high = (
                shared.contrast(lead.weights).interval(alpha) if lead else (None, None, None)
            )
            rows.append(
                {"model": model, "prompt": prompt, "score": known(mean.value)}
                | {"best": prompt == best, "behind": behind, "low": low, "high": high}
                | {"beaten": (low or 0) > 0, "posts": mean.posts}
            )
    return rows


def _two_by_two(cells: Sequence[Cell]) -> list[Cell]:
    """The cells of the four built-in prompts, with two factors in place of the prompt."""
    square = {}
    for cell in cells:
        levels = dict(cell.levels)
        if corner := _TWO_BY_TWO.get(levels.pop(PROMPT, "")):
            levels |= corner
            if levels.get("examples") == "0":
                del levels["examples"]
                levels[FEW_SHOT] = "none"
            square[cell.system] = Cell(cell.system, levels)
    corners = {(cell.levels[GUIDANCE], cell.levels[FEW_SHOT]) for cell in square.values()}
    return list(square.values()) if len(corners) > 2 else []  # Two are compared as prompts.


def _main_effects(cells: Sequence[Cell], factor: str) -> Iterator[tuple[dict[str, Any], _Effect]]:
    """A level that shares no pair with the first is set against the earliest with which it does."""
    levels = _levels(cells, factor)
    for number, level in enumerate(levels):
        for against in levels[:number]:
            if effect := _effect(cells, factor, level, against):
                yield {"factor": factor, "level": level, "against": against}, effect
                break


def _interactions(
    cells: Sequence[Cell], factor: str, other: str, joiner: str
) -> Iterator[tuple[dict[str, Any], _Effect]]:
    """By how much an effect of `factor` changes from the first level of `other` to another."""
    levels, others = _levels(cells, factor), _levels(cells, other)
    for level, other_level in product(levels[1:], others[1:]):
        here, there = (
            _effect(_where(cells, other, where), factor, level, levels[0])
            for where in (other_level, others[0])
        )
        if here and there:
            names = {
                "factor": f"{factor} × {other}",
                "level": f"{level} {joiner} {other_level}",
                "against": f"{levels[0]} {joiner} {others[0]}",
                "interaction": True,
            }
            yield names, _Effect(difference(here.weights, there.weights), here.pairs + there.pairs)


def _effect(cells: Sequence[Cell], factor: str, level: str, against: str) -> _Effect | None:
    """Weigh the systems so that their sum is the effect of `level` against another level.

    Every prompt and model counts equally, however many of the settings apply to it.
    """
    groups: dict[tuple[str | None, ...], set[tuple[str, str]]] = defaultdict(set)
    for first, second in product(_where(cells, factor, level), _where(cells, factor, against)):
        shared = first.levels.keys() & second.levels.keys() - {factor}
        if first.system != second.system and all(
            first.levels[name] == second.levels[name] for name in shared
        ):
            group = tuple(map(first.levels.get, _AVERAGED_EQUALLY))
            groups[group].add((first.system, second.system))
    weights: dict[str, float] = defaultdict(float)
    for pairs in groups.values():
        for pair in sorted(pairs):
            for system, sign in zip(pair, (1, -1), strict=True):
                weights[system] += sign / len(pairs) / len(groups)
    return _Effect(weights, len(set().union(*groups.values()))) if groups else None


def _estimated(names: dict[str, Any], effect: _Effect, scores: Scores) -> dict[str, Any]:
    contrast = scores.contrast(effect.weights)
    value, low, high = contrast.interval()
    _, low_any_draw, high_any_draw = contrast.interval_any_draw()
    return (
        {name: names[name] for name in ("factor", "level", "against")}
        | {"effect": value, "low": low, "high": high}
        | {"low_any_draw": low_any_draw, "high_any_draw": high_any_draw}
        | {"pairs": effect.pairs, "posts": contrast.posts, "interaction": "interaction" in names}
    )


def _levels(cells: Sequence[Cell], factor: str) -> list[str]:
    """List a factor's levels in the experiment's order, except that `basic` and `none` lead."""
    levels = dict.fromkeys(cell.levels[factor] for cell in cells if factor in cell.levels)
    return sorted(levels, key=lambda level: level != _TWO_BY_TWO["basic"].get(factor))


def _where(cells: Sequence[Cell], factor: str, level: str) -> list[Cell]:
    return [cell for cell in cells if cell.levels.get(factor) == level]


def _mean(cells: Sequence[Cell]) -> Weights:
    counts = Counter(cell.system for cell in cells)
    return {system: count / len(cells) for system, count in counts.items()}
