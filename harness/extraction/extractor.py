"""Running an extraction: fit once, then stream the posts through the system."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from harness import __version__
from harness.data.curation.flow import flow_of
from harness.data.post import Post
from harness.extraction import output
from harness.extraction.choice import Choice
from harness.extraction.records import OutputBatch, Records, learnt_and_shown
from harness.extraction.source import Source
from harness.extraction.state import resumable
from harness.llm.batch.backends.base import check_batches
from harness.llm.dry_run import DryRunClient
from harness.llm.estimate import Estimate, Estimator
from harness.llm.ledger import forget_spending
from harness.llm.request import Request
from harness.runtime.errors import InputError
from harness.runtime.executor import Executor, batched
from harness.runtime.progress import counted, note, tracked
from harness.systems.base import POSTS_AT_ONCE, Context, System
from harness.systems.theme_guessing import ANY_SOURCE
from harness.text.language_detection import language_doubt

POSTS_IN_BATCHES = 50_000
"""How many posts are held, and their requests open at the provider, at a time."""
# Calls drain at the end of each batch of posts, so a batch has many posts for each call in flight.
_POSTS_PER_SLOT, _USUAL_SLOTS = 60, 100
_FREE_TO_CHANGE = (
    "price", "api_key_env", "requests_per_minute", "tokens_per_minute", "is_users_class",
)  # fmt: skip


class Extraction(BaseModel, defer_build=True):
    """`calls`, `cached` and `spent_usd` are those of this process, not of one that it resumed."""

    out: str
    system: str
    complete: bool
    posts: int
    statuses: dict[str, int]
    """These count the posts in the output, which ends early if a model was given up."""
    calls: int
    cached: int
    spent_usd: float | None
    errors: dict[str, int]

    def __fspath__(self) -> str:
        """It stands for its file, as in `insights(extraction)`."""
        return self.out


class Extractor:
    def __init__(self, source: Source, choice: Choice, limit: int | None, batch: bool) -> None:
        self._source, self._choice, self._limit = source, choice, limit
        self._config = choice.config
        self._batch = batch and choice.calls_models
        if self._batch and self._config.runtime.offline:
            raise InputError("--offline allows no call. Drop it or --batch.")
        for model in choice.models() if batch else ():
            check_batches(model)

    def check(self, out: Path, *, overwrite: bool) -> dict[str, Any]:
        """Refuse an output that cannot be written or continued, before any slow work."""
        data, place = self._config.data, out.resolve()
        for source in (self._source.posts, data.posts, data.train, data.schema_):
            if isinstance(source, Path) and place.is_relative_to(source.resolve()):
                raise InputError(f"{out} is an input, or in one. Choose another --out.")
        resumable(out, made_of := self._made_of(), overwrite=overwrite)
        return made_of

    def dry_run(self, out: Path | None, *, overwrite: bool) -> Estimate:
        with self._choice.context(self._source) as context:
            if out and not overwrite:
                context.client.ledger.resume(
                    context.cache, _work(out, self._made_of()), read_only=True
                )
            estimator = Estimator(context.client, batch=self._batch)
            requests = self._planned_requests(context, self._posts())
            estimate = estimator.estimate(self._choice.name, requests)
            estimator.note_if_over_budget()
        return estimate

    def write(self, out: Path, *, overwrite: bool) -> Extraction:
        made_of = self.check(out, overwrite=overwrite)
        places = {model.public().api_base or model.provider for model in self._choice.models()}
        note(f"Applying {self._choice.name}" + "".join(f", at {place}" for place in places) + ".")
        texts = (post.content for post in self._source)
        if doubt := language_doubt(texts, self._config.scoring.language):
            note(doubt)
        with self._choice.context(self._source) as context:
            client = context.client
            if overwrite:
                forget_spending(context.cache, _work(out, made_of))
            client.ledger.resume(context.cache, work := _work(out, made_of))
            system = self._choice.fitted(context)
            total = min(self._source.count(), self._limit or self._source.count())
            made_of["prompt, model or fit"] = _deciding_settings(
                to_jsonable_python(system.describe(), fallback=str)
            )
            fitting, replies, errors = client.ledger.spending.calls, 0, Counter[str]()
            with output.opened(out, made_of, overwrite=overwrite) as writer:
                if done := writer.statuses.total():
                    note(f"{out} already has {done:,} of the {counted(total, 'post')}.")
                posts = islice(self._posts(), done, None) if done < total else iter(())
                batches = self._output_batches(system, context, posts, out)
                for batch in tracked(batches, "posts", total - done, lambda p: p.statuses.total()):
                    writer.append(batch)
                    replies, errors = replies + batch.replies, errors + batch.errors
                    stalled = batch.statuses.keys() == {"failed"} and client.stop_reasons
                    if stalled and writer.statuses.total() >= writer.lines_before:
                        break
                    client.restart_models()
                writer.record_labels_seen(chain(*learnt_and_shown(system, context)))
                if complete := writer.statuses.total() - writer.statuses["failed"] == total:
                    flow = flow_of(self._source.posts, self._source.count())
                    writer.mark_complete(flow and flow.sampled(total))
                    forget_spending(context.cache, work)
            spending = client.ledger.spending
            return Extraction(
                out=str(out),
                system=system.name,
                complete=complete,
                posts=total,
                statuses=dict(writer.statuses.most_common()),
                calls=spending.calls,
                cached=max(0, replies + fitting - spending.calls),
                spent_usd=spending.usd,
                errors=errors,
            )

    def _posts(self) -> Iterator[Post]:
        return self._source.sample(self._limit, self._config.scoring.seed)

    def _output_batches(
        self, system: System, context: Context, posts: Iterator[Post], out: Path
    ) -> Iterator[OutputBatch]:
        records = Records(system, context, self._config.data, self._choice.k)
        if context.task.themes and not system.gives_themes:
            note(f"A phrase that {system.name} gives no theme gets one from {ANY_SOURCE}.")
        if not system.calls_models:
            executor = context.executor if system.runs_on(context.executor) else Executor()
            yield from executor.map(records, batched(posts, POSTS_AT_ONCE))
            return
        size = _POSTS_PER_SLOT * (self._config.runtime.concurrency or _USUAL_SLOTS)
        if not self._batch:
            yield from map(records, batched(posts, size))
            return
        run_round = context.client.use_batches(self._choice.models(), str(out.resolve()))
        for group in batched(posts, POSTS_IN_BATCHES):
            _ask(records, group)
            while run_round():  # one reply can lead to another request
                _ask(records, group)
            yield from map(records, batched(group, size))

    def _planned_requests(self, context: Context, posts: Iterator[Post]) -> Iterator[Request]:
        if not self._choice.calls_models:
            return
        client = DryRunClient(context.client)
        system = self._choice.fitted(replace(context, client=client))
        records = Records(system, context, self._config.data, None)
        for batch in batched(tracked(posts, "counting calls"), POSTS_AT_ONCE):
            records.predict(batch)
            yield from client.asked
            client.asked = []

    def _made_of(self) -> dict[str, Any]:
        datasets = self._choice.splits.datasets if self._choice.splits else []
        return {
            "harness version": __version__,
            "input file": self._source.digest(),
            "reading of the columns": self._source.layout.model_dump(exclude_defaults=True),
            "system": self._choice.name,
            "set of labelled posts": [posts.digest() for posts in datasets],
            "schema": self._choice.task.schema.model_dump(mode="json", exclude_defaults=True),
            "k": self._choice.k,
            "limit": self._limit,
            # A setting that is not used is None, so that it equals an older state's missing entry.
            "--train-limit": self._choice.train_limit,
            "version of the extractor's code": self._choice.code_versions() or None,
            "choice of --typed": self._config.scoring.typed or None,
            "choice of --match span": "span" in self._config.scoring.match or None,
            **{name: self._config.setting(name) for name in ("language", "seed", "split")},
        }


def _work(out: Path, made_of: dict[str, Any]) -> list[Any]:
    """What makes a repeated command the same work, whose budget it carries on spending."""
    return [out.resolve(), made_of["input file"], made_of["system"]]


def _ask(records: Records, posts: list[Post]) -> None:
    for batch in batched(posts, POSTS_AT_ONCE):
        records.predict(batch)


def _deciding_settings(described: Any) -> Any:
    """A system's description, less the settings that change no answer."""
    if isinstance(described, dict):
        return {k: _deciding_settings(v) for k, v in described.items() if k not in _FREE_TO_CHANGE}
    return list(map(_deciding_settings, described)) if isinstance(described, list) else described
