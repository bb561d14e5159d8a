"""What a search tries, and in which order."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.config.specs import PromptSpec, Spec, parse_spec
from harness.llm.model import Model
from harness.optimization.calls import OutOfCallsError
from harness.optimization.rewriting import extension, rewrite, worst_posts
from harness.optimization.trials import Trial, Trials
from harness.prompting.sources import is_built_in
from harness.results.results import Results
from harness.results.summary import Summary
from harness.runtime.paths import write_text
from harness.scoring.leaderboard import Comparison, means
from harness.systems import holdout

_EXAMPLE_WORDS = 50
_HARD_EXAMPLES = 2
_CHOSEN_AMONG = 8
_VERIFY = {"prompt": "verify", "candidates": 5}
_VERIFY_CATEGORY = {"prompt": "verify-category", "candidates": 8}
_VERIFY_IN_POST = {"prompt": "verify-in-post", "candidates": 3}


class Optimization(BaseModel, defer_build=True):
    folder: str
    metric: str
    trials: list[Trial]
    chosen: str
    search_calls: int
    search_cost_usd: float | None
    """What this search paid; cached replies cost nothing."""
    test: Summary | None = None
    gain: Comparison | None = None
    """The optimised system's score on the test posts, minus that of the starting system."""

    def __fspath__(self) -> str:
        """It stands for its folder, and so for its test run, wherever a run is named."""
        return self.folder


class Search:
    def __init__(self, trials: Trials, out: Path) -> None:
        self._trials, self._out = trials, out
        self._config = trials.folds.feedback.config

    def without_model(self) -> None:
        self._trials.run("dictionary", {"baseline": "dictionary"})
        self._trials.run("tfidf", {"baseline": "tfidf"})
        self._trials.run("refined tfidf", {"baseline": "tfidf", "refine": "fit"})
        self._trials.run("dictionary + tfidf", self._select("tfidf"))

    def with_model(self, start: Spec, rewriter: Model | None, rewrites: int) -> None:
        """The likeliest gains for their cost come first, because the budget may end the search."""
        first = self._trials.run("start", start.written())
        self._trials.run("dictionary + nouns + category", self._select("nouns", _VERIFY_CATEGORY))
        self._combine(first)
        leader = self._with_hard_examples(first)
        similar = {"prompt": "few-shot-similar", "example_words": _EXAMPLE_WORDS}
        leader = self._challenge(leader, "similar examples", similar)
        leader = self._rewritten(leader, self._config.systems.choose_model(rewriter), rewrites)
        if leader is not first:
            self._combine(leader)

        if first.finished:
            members = self._select(start.written(), _VERIFY_IN_POST)
            self._trials.run("dictionary + start + verify-in-post", members)
        steps = {"steps": ["dictionary", "choose"], "candidates": _CHOSEN_AMONG}
        self._trials.run("choose among candidates", steps, rival=self._trials.best_free())

        if (variant := self._best_variant(leader)) is not leader:
            self._combine(variant)

    def _best_variant(self, parent: Trial) -> Trial:
        fields, reasoning = parent.recipe.mapping(), {"prompt": "few-shot-chain-of-thought"}
        variants: dict[str, dict[str, Any]] = {
            "more examples": fields | {"examples": 6},
            "standard names": fields | {"standard_names": True},
            "reasoning": reasoning,
            "self-consistency": fields | {"samples": 5},
            "four steps": {"steps": [fields, "expand", "retrieve", "rank"]},
        }
        leader = parent
        for name, recipe in variants.items():
            uses_feedback = parent.uses_feedback and recipe is not reasoning
            leader = self._challenge(leader, name, recipe, uses_feedback=uses_feedback)
        return leader

    def _challenge(
        self, leader: Trial, name: str, recipe: Any, *, uses_feedback: bool = False
    ) -> Trial:
        """Race a prompt against the best so far, and return the winner."""
        trial = self._trials.run(name, recipe, rival=leader, uses_feedback=uses_feedback)
        return self._trials.better(leader, trial)

    def _combine(self, trial: Trial) -> None:
        """Pool a prompt's phrases with the dictionary's; then also have the model verify them."""
        if trial.finished:
            name, recipe = f"dictionary + {trial.name}", trial.recipe.written()
            run, uses_feedback = self._trials.run, trial.uses_feedback
            run(name, self._select(recipe), uses_feedback=uses_feedback)
            run(f"{name} + verify", self._select(recipe, _VERIFY), uses_feedback=uses_feedback)

    def _select(self, *members: Any) -> dict[str, Any]:
        recipe: dict[str, Any] = {"select": ["dictionary", *members]}
        posts = len(self._trials.folds.posts)
        return recipe | ({"fit_posts": posts} if posts > holdout.POSTS else {})

    def _with_hard_examples(self, leader: Trial) -> Trial:
        """Add the feedback posts with the most errors to a prompt's random examples."""
        if not (results := self._feedback(leader)):
            return leader
        [info] = results.manifest.systems.values()
        ids = list(worst_posts(results))[:_HARD_EXAMPLES]
        if not (ids and info.examples) or info.similarity:
            return leader
        examples = {"example_ids": ids, "examples": info.examples + len(ids)}
        recipe = leader.recipe.mapping() | examples
        return self._challenge(leader, "hard examples", recipe, uses_feedback=True)

    def _rewritten(self, leader: Trial, model: Model, rewrites: int) -> Trial:
        """Each attempt reads errors that no earlier attempt on the same prompt has read."""
        failed_attempts = 0
        with suppress(OutOfCallsError):
            for number in range(1, rewrites + 1):
                winner = self._try_rewrite(leader, model, number, failed_attempts)
                failed_attempts = failed_attempts + 1 if winner is leader else 0
                leader = winner
        return leader

    def _try_rewrite(self, leader: Trial, model: Model, number: int, attempt: int) -> Trial:
        """A rewrite is raced only if it beats its parent on the feedback posts."""
        if self._trials.client.calls_left <= len(self._trials.folds.posts):
            return leader  # too few calls are left to score a rewrite
        if not (before := self._feedback(leader)):
            return leader
        [info] = before.manifest.systems.values()
        if not any("block guidance" in text for text in info.templates.values()):
            return leader
        if not (instructions := rewrite(before, model, self._trials.client, attempt)):
            return leader
        name, path = f"rewrite {number}", self._out / f"rewrite-{number}.jinja"
        fields = leader.recipe.mapping()
        parent = fields["prompt"] if is_built_in(fields["prompt"]) else Path(fields["prompt"]).name
        write_text(path, extension(parent, instructions))
        spec = parse_spec(recipe := fields | {"prompt": str(path)})
        trial = Trial(name=name, recipe=spec, uses_model=True, uses_feedback=True)
        with suppress(OutOfCallsError):
            if (after := self._trials.on_feedback(name, spec)) and _score(after) > _score(before):
                return self._challenge(leader, name, recipe, uses_feedback=True)
            trial.outcome = "no_better_on_feedback"
        self._trials.add(trial)
        return leader

    def _feedback(self, trial: Trial) -> Results | None:
        """A prompt's results on the feedback posts, if there are any and the limits allow."""
        if trial.finished and isinstance(trial.recipe, PromptSpec):
            with suppress(OutOfCallsError):
                return self._trials.on_feedback(trial.name, trial.recipe)
        return None


def _score(results: Results) -> float:
    return means(results.primary.counts, results.scoring)[results.scoring.metric] or 0.0
