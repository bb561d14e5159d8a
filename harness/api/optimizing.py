"""Searching for a better system, and testing it once."""

import os
import shutil
from pathlib import Path
from typing import Any

import yaml

from harness.api import runs
from harness.results import folder
from harness.runner import running
from harness.optimize.splits import divide
from harness.optimize.rewriting import extension
from harness.optimize.search import (
    NO_MODEL,
    OPTIMIZED,
    START,
    TRIALS,
    Optimization,
    Search,
)
from harness.config.specs import Prompting, Recipe
from harness.config.experiment import Experiment
from harness.runner.splits import Splits
from harness.results.summary import Summary
from harness.llm.ledger import forget_spending
from harness.llm.model import Model
from harness.llm.secrets import is_hashed_url
from harness.prompting.templates import Template
from harness.report.export import to_csv
from harness.runtime.errors import InputError
from harness.runtime.lines import write_lines
from harness.runtime.locks import locked_folder
from harness.runtime.memory import collecting_rarely
from harness.runtime.paths import write_text
from harness.scoring.leaderboard import Comparison

_MARK = (
    "# Written by `harness optimize`. To score these systems again: harness run experiment.yaml\n"
)
_LIVE = ("models", "api_base", "budget", "cache", "offline", "workers", "cluster")
_CARRIED = ("api_base", "concurrency", "timeout", "tagger", *Prompting.model_fields)


@collecting_rarely()
def optimize(
    experiment: str | Path | None = None,
    /,
    *,
    calls: int = 2000,
    rewrites: int = 2,
    rewriter: str | None = None,
    test: bool = True,
    **settings: Any,
) -> Optimization:
    """Search from the first prompt and model. `calls` bounds the search, and so does half of a
    `budget`; the test comes on top, within the rest. With no model, only baselines are tried."""
    chosen = Experiment.load(experiment, **settings)
    division = divide(chosen)
    out = chosen.out or folder.new_folder(f"{chosen.name or 'run'}-optimized")
    folder.check_marked(out, _MARK)
    half = None if chosen.budget is None else chosen.budget / 2
    searched = {"data": division.search, "train": None, "split": "dev", "limit": None, "repeats": 1}
    splits = Splits(chosen.model_copy(update=searched | {"budget": half}))
    work = running.work_of(splits, ())  # the search and its test share one budget
    with locked_folder(out):
        _clear(chosen, out)
        start = _copied(chosen.prompts[0], out) if chosen.prompts else Recipe(prompt="few-shot")
        with splits.context() as context:
            context.client.ledger.resume(context.cache, work)
            search = Search(splits, context, out, calls)
            search.without_model()
            if chosen.models:
                search.with_model(start, Model(model=rewriter) if rewriter else None, rewrites)
        best, free = search.best(), search.best(with_model=False)
        assert best and free
        start = start if chosen.models else Recipe(baseline="tfidf")
        systems = {OPTIMIZED: best.recipe, START: start}
        systems |= {NO_MODEL: free.recipe} if best.uses_model else {}
        _write(chosen, splits, search, systems, out)
        write_lines(out / "posts.jsonl", (post.record() for post in division.final))
        summary = _test(chosen, out, work) if test else None
        if not summary or summary.complete:  # until then, the same command may resume
            rows = [trial.model_dump(include={"name", "f1", "calls"}) for trial in search.trials]
            write_text(out / TRIALS, to_csv(rows))
            forget_spending(context.cache, work)
    return Optimization(
        folder=str(out),
        trials=search.trials,
        chosen=best.name,
        search_calls=sum(trial.calls for trial in search.trials),
        search_cost_usd=context.client.ledger.spending.usd,
        test=summary,
        gain=_gain(summary.comparisons) if summary else None,
    )


def _test(experiment: Experiment, out: Path, work: object) -> Summary:
    live = {name: getattr(experiment, name) for name in _LIVE}
    final = Experiment.load(out / "experiment.yaml", out=out / "test", overwrite=True, **live)
    return runs.run_and_save(final, part_of=work).summary


def _clear(experiment: Experiment, out: Path) -> None:
    """Make the folder ready for this search, unless it holds something that must be kept."""
    written = folder.check_marked(out, _MARK)
    inputs = [
        experiment.data,
        experiment.train,
        *(Path(p.prompt or "") for p in experiment.prompts),
    ]
    if any(
        isinstance(path, Path) and path.is_file() and out.resolve() in path.resolve().parents
        for path in inputs
    ):
        raise InputError(f"{out} holds this search's own input. Choose another --out.")
    if (out / TRIALS).exists() and not experiment.overwrite:
        raise InputError(
            f"{out} holds a finished search. Choose another --out, or pass --overwrite."
        )
    shutil.rmtree(out / "test", ignore_errors=True)
    for stale in (*out.glob("rewrite-*.jinja"), out / TRIALS):
        stale.unlink(missing_ok=True)
    write_text(written, _MARK)


def _copied(recipe: Recipe, out: Path) -> Recipe:
    """A user's template and the files beside it go into the folder, so that it stands alone."""
    path = Path(recipe.prompt or "")
    if not path.is_file():
        return recipe
    for name, text in Template(path).sources.items():
        if (path.parent / name).is_file():
            write_text(out / name, text)
    return recipe.model_copy(update={"prompt": str(out / path.name)})


def _write(
    experiment: Experiment, splits: Splits, search: Search, systems: dict[str, Recipe], out: Path
) -> None:
    def relative(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: relative(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return list(map(relative, value))
        return value.removeprefix(f"{out}{os.sep}") if isinstance(value, str) else value

    prompts = [t for t in search.trials if t.recipe.prompt and t.f1 is not None]
    if prompts:
        best = relative(max(prompts, key=lambda trial: trial.f1 or 0).recipe.prompt)
        write_text(out / "best-prompt.jinja", extension(best, ""))
    recorded = experiment.record()
    settings: dict[str, Any] = {"data": "posts.jsonl", "split": "test", "schema": "schema.yaml"}
    settings["models"] = [m.public().model_dump(exclude_defaults=True) for m in experiment.models]
    settings["systems"] = [
        {"label": label} | relative(recipe.model_copy(update={"label": label}).written())
        for label, recipe in systems.items()
    ]
    carried = experiment.model_fields_set & {*_CARRIED, *experiment.scoring().model_dump()}
    settings |= {name: recorded[name] for name in sorted(carried) if name in recorded}
    for section in (settings, *settings["models"]):
        if is_hashed_url(section.get("api_base", "")):  # posts must never go to such an address
            section["api_base"] = "the address might hold a secret, so it was not saved"
    write_text(out / "experiment.yaml", _MARK + _yaml(settings))
    write_text(
        out / "schema.yaml", _yaml(splits.schema.model_dump(mode="json", exclude_defaults=True))
    )


def _yaml(values: dict[str, Any]) -> str:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def _gain(comparisons: list[Comparison]) -> Comparison | None:
    for comparison in comparisons:
        if (comparison.a, comparison.b) == (OPTIMIZED, START):
            return comparison
    return None
