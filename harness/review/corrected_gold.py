"""A copy of a run's labelled posts, with people's `correct` and `remove` verdicts applied."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.data.dataset import is_test, may_be_test
from harness.data.judgements.record import JUDGED_TEST_POST, Judgement
from harness.data.post import Keyphrase, Post
from harness.data.writing import write_records
from harness.results.inputs import data_config, unchanged
from harness.results.results import Results
from harness.runtime.errors import InputError
from harness.runtime.progress import note
from harness.scoring.judged.verdicts import Verdicts
from harness.tasks.registry import set_task


class CorrectedGold(BaseModel, defer_build=True):
    file: str
    posts: int
    changed_posts: int
    added: int
    removed: int


def write_corrected_gold(
    path: Path, run: Results, judgements: Sequence[Judgement]
) -> CorrectedGold:
    """Write the corrected posts. Models' verdicts are left out, as their output is not gold."""
    posts = _all_posts(run)
    by_people = (judgement for judgement in judgements if not judgement.model)
    verdicts = Verdicts(run.scorer.matcher(posts, {}).phrases, by_people)
    corrected, added, removed = list(posts), 0, 0
    for number in verdicts.standing:
        post = posts[number]
        gold = verdicts.corrected_gold(number, by_span=run.scoring.match[0] == "span")
        if post.keyphrases is not None and tuple(gold) != post.keyphrases:
            added += len(set(gold) - set(post.keyphrases))
            removed += len(set(post.keyphrases) - set(gold))
            corrected[number] = _with_gold(post, gold, run)
    return CorrectedGold(
        file=str(path),
        posts=write_records(path, [_record(post, run) for post in corrected]),
        changed_posts=sum(old is not new for old, new in zip(posts, corrected, strict=True)),
        added=added,
        removed=removed,
    )


def _source(run: Results) -> str:
    return str(run.manifest.settings.get("data", ""))


def _all_posts(run: Results) -> list[Post]:
    """The run folder has only the scored posts, so the others come from the run's data file."""
    manifest, source = run.manifest, _source(run)
    if not (path := unchanged(manifest, source, manifest.inputs.get(source))):
        note(
            f"Only the {len(run.posts):,} posts of the run are written, because its data "
            f"({source}) is not a file that is still as it was."
        )
        return run.posts
    config = data_config(manifest)
    _, [dataset] = set_task(config, [config.read(path)], run.scoring.language)
    return dataset.posts


def _with_gold(post: Post, gold: list[Keyphrase], run: Results) -> Post:
    if not may_be_test(post, _source(run)):
        return post.model_copy(update={"keyphrases": tuple(gold)})
    # Prompts list the themes that the gold has, so a verdict must not bring in a new one.
    themes = {*run.task.schema.themes, *(phrase.theme for phrase in post.keyphrases or ())}
    gold = [phrase if phrase.theme in themes else replace(phrase, theme=None) for phrase in gold]
    metadata = post.metadata | {JUDGED_TEST_POST: True}
    return post.model_copy(update={"keyphrases": tuple(gold), "metadata": metadata})


def _record(post: Post, run: Results) -> dict[str, Any]:
    """Return a post's line. If only its file's name made it a test post, the line says so."""
    record = post.record()
    if is_test(post, _source(run)):
        record.setdefault("split", "test")
    if not run.task.labels or post.keyphrases is None:
        return record
    del record["keyphrases"]
    return record | _label_columns(post, run)


def _label_columns(post: Post, run: Results) -> dict[str, Any]:
    """Labels go back into the columns that `--label` named."""
    columns, normal = run.manifest.settings["label"], run.task.normaliser.normal
    if run.task.exclusive and len(post.gold) != 1:
        raise InputError(
            f"The verdicts leave the post {post.id} with {len(post.gold)} labels, where it needs "
            "one. Give `correct` to the right label, and `remove` to the wrong one."
        )
    if list(map(normal, columns)) == list(map(normal, run.task.labels)):
        return {name: int(normal(name) in map(normal, post.gold)) for name in columns}
    return {columns[0]: post.gold}
