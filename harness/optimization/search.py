"""A greedy search over prompts, steps, rules and votes, scored on the development posts."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.config.specs import PromptSpec, Spec, SystemSpec, parse_spec
from harness.llm.model import Model
from harness.optimization.rewriting import extension, rewrite
from harness.prompting.sources import built_in
from harness.results.results import Results
from harness.results.summary import Summary
from harness.runner.fitting import FittedSystem, predict_all
from harness.runner.running import new_manifest, planned_requests
from harness.runner.splits import Splits
from harness.runtime.errors import IncompleteError
from harness.runtime.paths import write_text
from harness.runtime.progress import note
from harness.scoring.leaderboard import Comparison, means
from harness.systems.base import Context, System

_EXAMPLE_WORDS = 50
_CANDIDATES = 8


class Trial(BaseModel, defer_build=True):
    name: str
    recipe: SystemSpec
    uses_model: bool
    f1: float | None = None
    score: float | None = None
    """In the search's metric, on the development posts. None if the budget did not allow it."""
    calls: int = 0
    """The calls that no earlier trial had needed, whether or not they were cached."""


class Optimization(BaseModel, defer_build=True):
    folder: str
    metric: str
    trials: list[Trial]
    chosen: str
    search_calls: int
    search_cost_usd: float | None
    """What this search paid; cached replies cost nothing."""
    test: Summary | None
    gain: Comparison | None
    """The optimised system's score on the test posts, minus that of the starting system."""


class Search:
    def __init__(self, splits: Splits, context: Context, out: Path, calls: int) -> None:
        self._splits, self._context, self._out = splits, context, out
        self._calls_left = calls
        self._keys: set[str] = set()
        self._runs: dict[str, Results] = {}
        self.trials: list[Trial] = []

    def best(self, *, with_model: bool | None = None) -> Trial:
        """The best trial. In a tie the earliest wins, since later ones are more elaborate."""
        tried = [
            t for t in self.trials if t.score is not None and with_model in (None, t.uses_model)
        ]
        return max(tried, key=lambda trial: trial.score or 0)

    def without_model(self) -> None:
        self._try("dictionary", {"baseline": "dictionary"})
        self._try("tfidf", {"baseline": "tfidf"})
        self._try("refined tfidf", {"baseline": "tfidf", "refine": "fit"})
        self._try("dictionary and tfidf", {"vote": ["dictionary", "tfidf"], "share": "fit"})

    def with_model(self, start: Spec, rewriter: Model | None, rewrites: int) -> None:
        """The likeliest gains for their cost come first, because the budget may end the search."""
        baseline = self.best(with_model=False)
        first = self._try("start", start.written())
        similar = self._try(
            "similar examples", {"prompt": "few-shot-similar", "example_words": _EXAMPLE_WORDS}
        )
        prompt = _better(first, similar)
        self._build_on(prompt, baseline)
        steps = {"steps": [baseline.recipe.written(), "choose"], "candidates": _CANDIDATES}
        chooser = self._try("choose among candidates", steps)
        self._vote(baseline, chooser)

        leader = prompt
        for attempt in range(rewrites):
            leader = _better(leader, self._rewritten(leader, rewriter, attempt))
        fields = leader.recipe.mapping()
        variants: dict[str, dict[str, Any]] = {
            "more examples": fields | {"examples": 6},
            "standard names": fields | {"standard_names": True},
            "reasoning": {"prompt": "few-shot-chain-of-thought"},
            "self-consistency": fields | {"samples": 5},
            "generate, expand, retrieve, rank": {"steps": [fields, "expand", "retrieve", "rank"]},
        }
        for name, recipe in variants.items():
            leader = _better(leader, self._try(name, recipe))
        if leader is not prompt:
            self._build_on(leader, baseline)

    def _build_on(self, trial: Trial, baseline: Trial) -> None:
        if trial.score is not None:
            self._try(f"{trial.name}, refined", trial.recipe.mapping() | {"refine": "fit"})
            self._vote(baseline, trial)

    def _vote(self, baseline: Trial, trial: Trial) -> None:
        if trial.score is not None:
            members = [baseline.recipe.written(), trial.recipe.written()]
            self._try(
                f"{trial.name}, voting with {baseline.name}", {"vote": members, "share": "fit"}
            )

    def _rewritten(self, trial: Trial, rewriter: Model | None, attempt: int) -> Trial:
        prompt = trial.recipe.prompt if isinstance(trial.recipe, PromptSpec) else None
        if trial.score is None or not prompt or self._calls_left <= len(self._splits.posts):
            return trial
        [info] = self._runs[trial.name].manifest.systems.values()
        if not any("block guidance" in text for text in info.templates.values()):
            return trial
        self._calls_left -= 1
        model = self._splits.config.systems.choose_model(rewriter)
        if not (
            instructions := rewrite(self._runs[trial.name], model, self._context.client, attempt)
        ):
            return trial
        path = self._out / f"rewrite-{attempt + 1}.jinja"
        parent = (
            Path(prompt).name if Path(prompt).stem not in built_in() or "." in prompt else prompt
        )
        write_text(path, extension(parent, instructions))
        recipe = trial.recipe.mapping() | {"prompt": str(path)}
        return self._try(f"rewrite {attempt + 1}", recipe)

    def _try(self, name: str, written: Any) -> Trial:
        spec, config, client = parse_spec(written), self._splits.config, self._context.client
        system = spec.resolved(config.prompt, config.systems.choose_model).build()
        trial = Trial(name=name, recipe=spec, uses_model=system.calls_models)
        self.trials.append(trial)
        if len(self._new_keys(system)) > self._calls_left:
            return trial
        if trial.uses_model and client.out_of_money:
            return trial
        try:
            results = self._runs[name] = self._run(name, system)
        except IncompleteError:
            if client.out_of_money:
                return trial
            raise
        self._keys |= (used := self._new_keys(system))
        self._calls_left -= len(used)
        scores = means(results.primary.counts, config.scoring)
        trial.f1, trial.score = scores["f1"] or 0.0, scores[config.scoring.metric] or 0.0
        trial.calls = len(used)
        note(f"{name}: {trial.score:.3f} on the development posts, {trial.calls:,} calls")
        return trial

    def _new_keys(self, system: System) -> set[str]:
        """Cached calls count too, so that a resumed search makes the same choices."""
        requests = planned_requests(system, self._splits, self._context)
        return set(map(self._context.client.key, requests)) - self._keys

    def _run(self, name: str, system: System) -> Results:
        splits, context = self._splits, self._context
        fits = [FittedSystem(system, splits, context)]
        predictions = predict_all(fits, splits.asked, context)
        results = Results(
            new_manifest(splits, fits, {}), splits.posts, predictions, cache=context.cache
        )
        if not results.complete:
            reason = next(iter(results.usage[0].errors), "")
            raise IncompleteError(f"The search stopped at {name!r}: {reason}.")
        return results


def _better(leader: Trial, challenger: Trial) -> Trial:
    return challenger if (challenger.score or 0) > (leader.score or 0) else leader
