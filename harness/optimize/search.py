"""The search: a greedy walk over prompts, steps, rules and votes, on the development posts."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.runner import running
from harness.runner.fitting import predict_all
from harness.config.systems import built, resolved
from harness.optimize.rewriting import extension, rewrite
from harness.config.specs import Recipe
from harness.results.results import Run
from harness.runner.splits import Splits
from harness.results.summary import Summary
from harness.llm.model import Model
from harness.prompting.sources import built_in
from harness.runtime.errors import IncompleteError
from harness.runtime.paths import write_text
from harness.runtime.progress import note
from harness.scoring.leaderboard import Comparison
from harness.systems.base import Context

START, OPTIMIZED, NO_MODEL = "start", "optimized", "no model"
TRIALS = "trials.csv"

_EXAMPLE_WORDS = 50
_CANDIDATES = 8


class Trial(BaseModel, defer_build=True):
    name: str
    recipe: Recipe
    uses_model: bool
    f1: float | None = None
    """On the development posts. None if the budget did not allow the trial."""
    calls: int = 0
    """Those that no earlier trial had needed, whether or not they were cached."""


class Optimization(BaseModel, defer_build=True):
    folder: str
    trials: list[Trial]
    chosen: str
    search_calls: int
    search_cost_usd: float | None
    """What this search paid; cached replies cost nothing."""
    test: Summary | None
    gain: Comparison | None
    """On the test posts: the optimised system's F1 minus the starting one's."""


class Search:
    def __init__(self, splits: Splits, context: Context, out: Path, calls: int) -> None:
        self._splits, self._context, self._out = splits, context, out
        self._calls_left = calls
        self._keys: set[str] = set()
        self._runs: dict[str, Run] = {}
        self.trials: list[Trial] = []

    def best(self, *, with_model: bool | None = None) -> Trial | None:
        """The earliest of the best: later trials are the more elaborate."""
        tried = [t for t in self.trials if t.f1 is not None and with_model in (None, t.uses_model)]
        return max(tried, key=lambda trial: trial.f1 or 0, default=None)

    def without_model(self) -> None:
        self._try("dictionary", {"baseline": "dictionary"})
        self._try("tfidf", {"baseline": "tfidf"})
        self._try("refined tfidf", {"baseline": "tfidf", "refine": "fit"})
        self._try("dictionary and tfidf", {"vote": ["dictionary", "tfidf"], "share": "fit"})

    def with_model(self, start: Recipe, rewriter: Model | None, rewrites: int) -> None:
        """The likeliest gains for their cost come first, because the budget may end the search."""
        free = self.best(with_model=False)
        assert free
        first = self._try("start", start.written())
        similar = self._try(
            "similar examples", {"prompt": "few-shot-similar", "example_words": _EXAMPLE_WORDS}
        )
        prompt = self._better(first, similar)
        self._build_on(prompt, free)
        steps = {"steps": [free.recipe.written(), "choose"], "candidates": _CANDIDATES}
        chooser = self._try("choose among candidates", steps)
        self._vote(free, chooser)

        leader = prompt
        for attempt in range(rewrites):
            leader = self._better(leader, self._rewritten(leader, rewriter, attempt))
        fields = leader.recipe.model_dump(exclude_unset=True)
        variants: dict[str, dict[str, Any]] = {
            "more examples": fields | {"examples": 6},
            "standard names": fields | {"standard_names": True},
            "reasoning": {"prompt": "few-shot-chain-of-thought"},
            "self-consistency": fields | {"samples": 5},
            "generate, expand, retrieve, rank": {"steps": [fields, "expand", "retrieve", "rank"]},
        }
        for name, recipe in variants.items():
            leader = self._better(leader, self._try(name, recipe))
        if leader is not prompt:
            self._build_on(leader, free)

    def _build_on(self, trial: Trial, free: Trial) -> None:
        if trial.f1 is not None:
            self._try(
                f"{trial.name}, refined",
                trial.recipe.model_dump(exclude_unset=True) | {"refine": "fit"},
            )
            self._vote(free, trial)

    def _vote(self, free: Trial, trial: Trial) -> None:
        if trial.f1 is not None:
            members = [free.recipe.written(), trial.recipe.written()]
            self._try(f"{trial.name}, voting with {free.name}", {"vote": members, "share": "fit"})

    def _rewritten(self, trial: Trial, rewriter: Model | None, attempt: int) -> Trial:
        prompt = trial.recipe.prompt
        if trial.f1 is None or not prompt or self._calls_left <= len(self._splits.posts):
            return trial
        described = next(iter(self._runs[trial.name].manifest.systems.values()))
        if not any("block guidance" in text for text in described.get("templates", {}).values()):
            return trial
        self._calls_left -= 1
        model = resolved(self._splits.experiment, rewriter)
        if not (words := rewrite(self._runs[trial.name], model, self._context.client, attempt)):
            return trial
        path = self._out / f"rewrite-{attempt + 1}.jinja"
        parent = (
            Path(prompt).name if Path(prompt).stem not in built_in() or "." in prompt else prompt
        )
        write_text(path, extension(parent, words))
        recipe = trial.recipe.model_dump(exclude_unset=True) | {"prompt": str(path)}
        return self._try(f"rewrite {attempt + 1}", recipe)

    @staticmethod
    def _better(held: Trial, challenger: Trial) -> Trial:
        return challenger if (challenger.f1 or 0) > (held.f1 or 0) else held

    def _try(self, name: str, written: Any) -> Trial:
        recipe = Recipe.model_validate(written)
        system = built(self._splits.experiment, recipe)
        trial = Trial(name=name, recipe=recipe, uses_model=system.calls_models)
        self.trials.append(trial)
        client = self._context.client
        # Cached calls count too, so that a resumed search makes the same choices.
        asked = running.planned_requests(self._splits, system, self._context)
        new = set(map(client.key, asked)) - self._keys
        if len(new) > self._calls_left or (trial.uses_model and client.out_of_money):
            return trial
        try:
            fitted = self._splits.fit(system, self._context)
            predictions = predict_all([fitted], self._splits.asked, self._context)
            run = Run(
                running.manifest(self._splits, [fitted]),
                self._splits.posts,
                predictions,
                cache=self._context.cache,
            )
            if not run.complete:
                reason = next(iter(run.summary.systems[0].errors), "")
                raise IncompleteError(f"The search stopped at {name!r}: {reason}.")
        except IncompleteError:
            if client.out_of_money:
                return trial
            raise
        used = (
            set(map(client.key, running.planned_requests(self._splits, system, self._context)))
            - self._keys
        )
        self._keys |= used
        self._calls_left -= len(used)
        self._runs[name] = run
        trial.f1, trial.calls = run.summary.scores[0].f1 or 0.0, len(used)
        note(f"{name}: F1 {trial.f1:.3f} on the development posts, {trial.calls:,} calls")
        return trial
