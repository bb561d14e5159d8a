"""A run without post text, prompts or raw replies: fit to publish, and still rescorable."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.data.dataset import is_test
from harness.data.phrase_records import phrase_records
from harness.data.post import Post
from harness.data.prediction import Predictions, all_answers
from harness.data.silver import MARKS, SUGGESTED_BY, extracted_by, suggested_by
from harness.report.export import to_csv
from harness.report.pages.run_page import RunPage
from harness.report.public_names import without_paths
from harness.report.redaction import Redaction
from harness.report.run import Run
from harness.results import folder
from harness.runtime.documents import to_yaml
from harness.runtime.files import write_lines
from harness.runtime.locks import locked_folder
from harness.runtime.paths import write_text
from harness.runtime.staging import staged

_MARK = "# Score these predictions again with: harness run experiment.yaml\n"


def publish(run: Run, out: Path) -> Path:
    folder.check_marked(out, _MARK)
    redaction = Redaction(run)
    public, predictions = redaction.without_paths(), redaction.predictions()
    settings = {"data": folder.GOLD, "predictions": folder.PREDICTIONS, "schema": "schema.yaml"}
    settings |= {"label": "keyphrases"} if run.task.labels else {}
    settings |= run.scoring.model_dump(mode="json", exclude_none=True)
    if isinstance(run.scoring.embeddings, str):
        settings["embeddings"] = without_paths(run.scoring.embeddings)
    texts = {
        folder.EXPERIMENT: _MARK + to_yaml(settings),
        "schema.yaml": to_yaml(_schema(run, predictions)),
        folder.SCORES: to_csv(public.rows("scores"), public.signature),
        folder.REPORT: RunPage(public, redaction).page(),
    }
    with locked_folder(out), staged(out) as draft:
        write_lines(draft / folder.GOLD, _gold_records(run, redaction.posts))
        write_lines(draft / folder.PREDICTIONS, _prediction_records(run, predictions))
        for name, text in texts.items():
            write_text(draft / name, text)
    return out / folder.REPORT


def _schema(run: Run, predictions: Predictions) -> dict[str, Any]:
    """Fuzzy matching needs to know which words are real, but only of the published phrases."""
    schema, normal = run.manifest.schema_, run.task.normaliser.normal
    phrases = {phrase for answer in all_answers(predictions) for phrase in answer.keyphrases}
    phrases.update(phrase for post in run.posts for phrase in post.gold)
    published = {word for phrase in phrases for word in normal(phrase).split()}
    known = {word for term in run.manifest.known_terms for word in normal(term).split()}
    return {
        "themes": {name: list(theme.keyphrases) for name, theme in schema.themes.items()},
        "aliases": {name: list(aliases) for name, aliases in schema.aliases.items()},
        "exceptions": list(schema.exceptions),
        "attributes": dict.fromkeys(schema.attributes, ""),
        "terms": sorted({*schema.terms, *(known & published)}),
        "labels": dict.fromkeys(run.task.labels, ""),
        "answer": schema.answer or "",
    }


def _gold_records(run: Run, posts: list[Post]) -> Iterator[dict[str, Any]]:
    source = run.manifest.settings.get("data", "")
    for post in posts:
        gold = post.gold if run.task.labels else post.record()["keyphrases"]
        record = {"id": post.id, "text": "", "keyphrases": gold}
        if is_test(post, source):
            record["split"] = "test"
        if extracted_by([post]):
            record |= {mark: without_paths(str(post.metadata[mark])) for mark in MARKS}
        if systems := suggested_by([post]):
            record[SUGGESTED_BY] = list(map(without_paths, systems))
        yield record


def _prediction_records(run: Run, predictions: Predictions) -> Iterator[dict[str, Any]]:
    for system, draws in predictions.items():
        for repeat, draw in enumerate(draws):
            for post, prediction in zip(run.posts, draw, strict=True):
                yield {
                    "system": system,
                    "id": post.id,
                    "repeat": repeat,
                    "status": prediction.status,
                    "cut": prediction.cut,
                    "keyphrases": phrase_records(prediction),
                } | ({"chances": prediction.chances} if prediction.chances else {})
