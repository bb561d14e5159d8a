"""A run without post text, prompts or raw replies: fit to publish, and still rescorable."""

from pathlib import Path

import yaml

from harness.data.dataset import is_test
from harness.experiment import folder
from harness.experiment.result import Run
from harness.report.export import to_csv
from harness.report.payload import Payload
from harness.report.withholding import Withheld
from harness.runtime.lines import write_lines
from harness.runtime.paths import write_text

_MARK = "# Score these predictions again with: harness run experiment.yaml\n"


def publish(run: Run, out: Path) -> Path:
    experiment = folder.check_marked(out, _MARK)
    withheld, schema = Withheld(run), run.manifest.schema_
    settings = {"data": folder.GOLD, "predictions": folder.PREDICTIONS, "schema": "schema.yaml"}
    settings |= run.scoring.model_dump(mode="json", exclude_none=True)
    write_text(experiment, _MARK + yaml.safe_dump(settings, sort_keys=False))
    themes = {name: list(theme.keyphrases) for name, theme in schema.themes.items()}
    aliases = {name: list(each) for name, each in schema.aliases.items()}
    words = {"themes": themes, "aliases": aliases, "terms": run.manifest.known_terms}
    write_text(out / "schema.yaml", yaml.safe_dump(words, sort_keys=False, allow_unicode=True))
    source = run.manifest.settings.get("data", "")
    gold = (
        {"id": post.id, "text": "", "keyphrases": post.record()["keyphrases"]}
        | ({"split": "test"} if is_test(post, source) else {})
        for post in run.posts
    )
    write_lines(out / folder.GOLD, gold)
    predictions = (
        {"system": system, "id": post.id, "repeat": repeat, "status": each.status, "cut": each.cut}
        | {"keyphrases": list(map(withheld, each.keyphrases))}
        | ({"chances": each.chances} if each.chances else {})
        for system, draws in run.predictions.items()
        for repeat, draw in enumerate(draws)
        for post, each in zip(run.posts, draw, strict=True)
    )
    write_lines(out / folder.PREDICTIONS, predictions)
    write_text(out / folder.SCORES, to_csv(run.rows("scores"), run.signature))
    write_text(out / folder.REPORT, Payload(run, withheld).page())
    return out / folder.REPORT
