"""The tables that read a run's systems together: effects, the learning curve and adequacy."""

from functools import cached_property

import numpy as np

from harness.analysis import factors
from harness.analysis.adequacy import adequacy
from harness.analysis.learning_curve import Point, learning_curve
from harness.analysis.rows import Table
from harness.data.prediction import UNSCORED
from harness.results.results import Results
from harness.scoring.alignment import Alignment
from harness.scoring.contrasts import Scores
from harness.scoring.leaderboard import ranked
from harness.scoring.selection import optimism
from harness.systems.info import TRAIN


class Sweep:
    """Systems that were set apart are left out. Those that a race dropped are not.

    Leaving out the dropped ones would hide just the levels that did badly, so a comparison that
    includes any of them is made on the posts that all its systems answered.
    """

    def __init__(self, results: Results) -> None:
        self._results, self._ranked = results, results.scored_systems
        self._systems = {
            name: results.manifest.systems[name]
            for name in (results.predictions if results.scored_posts else ())
            if name not in results.set_apart_systems
        }

    def effects(self) -> Table:
        return factors.effects(self._cells, self._scores) if len(self._cells) > 1 else []

    def best_prompts(self) -> Table:
        return factors.best_prompts(self._cells, self._scores) if len(self._cells) > 1 else []

    def learning_curve(self) -> Table:
        points = {
            name: Point(name.rpartition(f"{TRAIN}=")[0][:-1], info.train_limit, info.train_posts)
            for name, info in self._systems.items()
            if info.train_limit and any(TRAIN in cell for cell in info.grid_cells)
        }
        if not points:
            return []
        ranking = {score.system: score for score in ranked(self._results.leaderboard[0])}
        return learning_curve(points, self._scores, ranking)

    def adequacy(self) -> Table:
        if len(self._ranked) < 2:
            return []
        usages = (usage for usage in self._results.usage if usage.system in self._systems)
        costs = {usage.system: usage.cost_per_1000_posts for usage in usages}
        return adequacy(self._scores, self._ranked, costs, self._results.scoring)

    def optimism(self) -> float | None:
        if min(len(self._ranked), len(self._results.scored_posts)) < 2:
            return None
        return optimism(self._scores, self._ranked, self._results.scoring.seed)

    @cached_property
    def _cells(self) -> list[factors.Cell]:
        systems = self._systems.items()
        return [factors.Cell(name, cell) for name, info in systems for cell in info.grid_cells]

    @cached_property
    def _scores(self) -> Scores:
        results, primary = self._results, self._results.primary
        counts, metric = primary.by_system(), results.scoring.main_metric
        dropped = {name: results.scored(name) for name in results.dropped_systems}
        if dropped:
            matcher = results.scorer.matcher(results.scored_posts, dropped)
            counts |= Alignment(matcher, primary.match, primary.k, typed=primary.typed).by_system()
        answered = {
            name: np.array([answer.status not in UNSCORED for answer in draws[0]])
            for name, draws in dropped.items()
        }
        return Scores({name: metric.terms(c) for name, c in counts.items()}, metric, answered)
