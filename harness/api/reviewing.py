"""Judging a run's errors, and what can be made from the verdicts."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

from harness.api.runs import AnyRun, load_run
from harness.api.settings import with_settings
from harness.config.experiment import Config
from harness.data.judgements.log import ENDINGS, JudgementLog
from harness.data.judgements.reading import Judgements, read_judgements, sources_of
from harness.llm.cache import Cache
from harness.llm.client import Client
from harness.llm.estimate import Estimate, Estimator
from harness.llm.ledger import forget_spending
from harness.llm.model import Model
from harness.report.run import Run
from harness.results.locating import JUDGEMENTS
from harness.review import corrected_gold, sheet
from harness.review.corrected_gold import CorrectedGold
from harness.review.model_judge import Judging, ModelJudge
from harness.review.session import Review
from harness.runtime.config import RuntimeSettings
from harness.runtime.errors import InputError
from harness.runtime.paths import FilePath


class JudgeSettings(RuntimeSettings, total=False):
    api_base: str


def open_review(run: AnyRun, judgements: Judgements = (), *, by: str | None = None) -> Review:
    """Open a run's errors for judging, `by` the named person or else by the current user.

    `judgements` are by default those that the run was made with. New verdicts go to the first JSON
    Lines file among them, or else to judgements.jsonl in the run folder. The others are only read.
    """
    opened = run if isinstance(run, Run) else load_run(run)
    sources = sources_of(judgements or _judgements_of(opened))
    logs = (path for path in sources if isinstance(path, Path) and path.suffix.lower() in ENDINGS)
    log = next(logs, (opened.folder or Path()) / JUDGEMENTS)
    earlier = read_judgements([source for source in sources if source != log])
    return Review(opened, JudgementLog(log), by or getpass.getuser(), earlier)


def write_sheet(
    run: AnyRun,
    out: FilePath,
    judgements: Judgements = (),
    *,
    sample: int | None = None,
    by: str | None = None,
) -> int:
    """Write the cases that no person has judged as CSV or Excel, and return their number.

    A sheet that is to be filled `by` a named person has all that this person has not judged.
    """
    review = open_review(run, _existing(judgements), by=by)
    cases = [
        case
        for case in review.queue(sample)
        if not (review.own_verdict(case) if by else review.is_judged_by_people(case))
    ]
    sheet.write_sheet(Path(out), review.run, cases, by or "")
    return len(cases)


def write_corrected_gold(run: AnyRun, out: FilePath, judgements: Judgements = ()) -> CorrectedGold:
    """Write a new copy of the run's data, with people's `correct` and `remove` verdicts applied."""
    review = open_review(run, _existing(judgements))
    return corrected_gold.write_corrected_gold(Path(out), review.run, review.judgements)


@with_settings
def judge(
    run: AnyRun,
    model: str | Model,
    judgements: Judgements = (),
    *,
    sample: int | None = None,
    experiment: FilePath | None = None,
    **settings: Unpack[JudgeSettings],
) -> Judging:
    """Ask a model for a verdict on each spurious phrase, or on a random `sample` of them.

    An `experiment` file can describe the model, with its endpoint, parameters and price.
    """
    review, config = open_review(run, judgements), Config.load(experiment, **settings)
    model_judge = ModelJudge(review, config.systems.choose_model(model), sample)
    with _client(config) as client:
        work = _work(model_judge, client)
        client.ledger.resume(client.cache.folder, work)
        judging = model_judge.judge(client)
    if judging.complete and config.runtime.budget is not None:
        forget_spending(client.cache.folder, work)
    return judging


@with_settings
def dry_judge(
    run: AnyRun,
    model: str | Model,
    judgements: Judgements = (),
    *,
    sample: int | None = None,
    experiment: FilePath | None = None,
    **settings: Unpack[JudgeSettings],
) -> Estimate:
    """What `judge` would send and cost."""
    review, config = open_review(run, judgements), Config.load(experiment, **settings)
    model_judge = ModelJudge(review, config.systems.choose_model(model), sample)
    with _client(config) as client:
        client.ledger.resume(client.cache.folder, _work(model_judge, client), read_only=True)
        estimator = Estimator(client)
        estimate = estimator.estimate(model_judge.model.name, model_judge.requests)
        estimator.note_if_over_budget()
    return estimate


@contextmanager
def _client(config: Config) -> Iterator[Client]:
    with Cache(config.runtime.cache) as cache, Client(cache, config.runtime) as client:
        yield client


def _work(model_judge: ModelJudge, client: Client) -> dict[str, Any]:
    """A command that asks the same questions again carries on spending the same budget."""
    return {"judge": list(map(client.key, model_judge.requests))}


def _existing(judgements: Judgements) -> Judgements:
    """Where no verdict will be added, a file that is not there must have been misnamed."""
    for source in sources_of(judgements):
        if isinstance(source, Path) and not source.exists():
            raise InputError(f"{source} does not exist.")
    return judgements


def _judgements_of(run: Run) -> Judgements:
    """The files that the run names, or if any is gone, the run's own copy of their verdicts."""
    names = run.manifest.settings.get("judgements", ())
    paths = [Path(run.manifest.directory, name) for name in names]
    return paths if paths and all(map(Path.exists, paths)) else run.manifest.judgements or ()
