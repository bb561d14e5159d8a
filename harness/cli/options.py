"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
_PARTS = ("text", "title", "id", "keyphrases", "split", "annotator", "start", "end", "theme")


def _together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def flag(*names: str, help: str) -> Callable[[F], F]:
    """Left as None unless given, so that it does not override an experiment file."""
    return click.option(*names, is_flag=True, default=None, help=help)


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
cache = click.option("--cache", metavar="DIR", help="The cache.  [default: ~/.cache/harness/cache]")
seed = click.option("--seed", type=int, help="For every random choice.  [default: 0]")
schema = click.option("--schema", metavar="FILE", help="The subject, themes and aliases.")
language = click.option("--language", metavar="CODE", help="Such as de or fr.  [default: en]")
average = click.option(
    "--average", type=click.Choice(["micro", "macro", "means", "kpeval"]), help="[default: micro]"
)
missing_is_empty = click.option(
    "--missing-is-empty", is_flag=True, help="An annotator who lacks a post marked nothing in it."
)
label = click.option(
    "--label", multiple=True, metavar="COLUMN", help="Classify by this. Repeatable."
)
dry_run = click.option(
    "--dry-run", is_flag=True, help="Count the calls and their cost; send nothing."
)
train = click.option(
    "--train", metavar="FILE", help="Labelled posts to draw examples and learn from."
)
tagger = click.option("--tagger", metavar="NAME", help="lexicon (default), spacy or spacy:MODEL.")
dates = _together(
    click.option("--date-column", metavar="NAME", help="The column with the date."),
    click.option(
        "--date-order", type=click.Choice(["dmy", "mdy"]), help="For dates like 01/02/24."
    ),
)
columns = _together(
    *(
        click.option(f"--{part}-column", metavar="NAME", help=f"The column with the {part}.")
        for part in _PARTS
    ),
    click.option("--separator", help="In a list cell: comma, semicolon, bar, lines, or any text."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="Of the input files.  [default: detected]"),
    click.option("--no-quotes", "quotes", flag_value="no", help="Double quotes are plain text."),
)
data = _together(
    click.option("--data", metavar="FILE", help="The labelled posts."),
    train,
    label,
    click.option("--split", help="The split to score.  [default: dev, else all but train]"),
    click.option("--limit", type=int, help="Score a seeded sample of this many posts."),
    schema,
    language,
    seed,
)
prompting = _together(
    click.option("--examples", type=int, help="Examples in a few-shot prompt.  [default: 3]"),
    click.option("--example-words", type=int, help="Cut each example's text to this many words."),
    click.option(
        "--similarity",
        type=click.Choice(["lexical", "embedding"]),
        help="How few-shot-similar finds examples.  [default: lexical]",
    ),
    click.option("--output", type=click.Choice(["json", "text"]), help="[default: json]"),
    flag("--standard-names", help="Ask for standard names in place of slang."),
)
systems = _together(
    click.option("--prompt", "prompts", multiple=True, metavar="NAME|FILE", help="Repeatable."),
    click.option(
        "--model",
        "models",
        multiple=True,
        help="A LiteLLM model, direct/NAME or local/REPOSITORY. Repeatable.",
    ),
    click.option(
        "--baseline",
        "baselines",
        multiple=True,
        metavar="NAME",
        help="Such as tfidf, dictionary, sbert or classic. Repeatable.",
    ),
    tagger,
)
calls = _together(
    click.option("--api-base", metavar="URL", help="The endpoint, for models without their own."),
    click.option(
        "--concurrency", type=int, help="Most calls at once per endpoint.  [default: adaptive]"
    ),
    click.option("--timeout", type=float, help="Seconds to wait for a reply.  [default: 300]"),
    click.option("--budget", type=float, metavar="USD", help="Never spend more than this."),
    flag("--offline", help="Use the cache alone."),
    cache,
)
executor = _together(
    click.option("--workers", type=int, help="Processes for baselines.  [default: one per core]"),
    click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler, to run baselines on."),
)
metric = click.option(
    "--metric", metavar="NAME", help="f1 (default), precision, recall, or such as f2."
)
scoring = _together(
    metric,
    click.option(
        "--match",
        multiple=True,
        type=click.Choice(["exact", "stem", "fuzzy", "semantic"]),
        help="Repeatable.  [default: exact, fuzzy]",
    ),
    click.option(
        "--k", multiple=True, metavar="N|M|O", help="M: whole answer; O: as gold. Repeatable."
    ),
    average,
    flag("--embeddings", help="Find synonyms and compute the embedding metrics."),
)
table_format = _together(
    click.option(
        "--format",
        "form",
        type=click.Choice(["text", "csv", "markdown", "latex", "json"]),
        default="text",
        help="[default: text]",
    ),
    click.option("--csv", "as_csv", is_flag=True, help="The same as --format csv."),
    click.option("--json", "as_json", is_flag=True, help="The same as --format json."),
)
out = _together(
    click.option("--out", metavar="DIR", help="The run folder.  [default: results/DATE-NAME]"),
    flag("--overwrite", help="Replace a finished run in --out."),
)


def settings(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, named as the Python API names them."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    names = {f"{part}_column": part for part in _PARTS} | {
        "separator": "separator",
        "sheet": "sheet",
        "quotes": "quotes",
        "encoding": "encoding",
    }
    layout = {part: given.pop(name) for name, part in names.items() if name in given}
    return given | ({"columns": layout} if layout else {})


def chosen_format(options: dict[str, Any]) -> str:
    """Take the options of `table_format` out, and say what they come to."""
    form, as_csv, as_json = (options.pop(name) for name in ("form", "as_csv", "as_json"))
    return "csv" if as_csv else "json" if as_json else str(form)


def experiment_file(given: str | None, options: dict[str, Any]) -> str | None:
    """With neither a file nor --data, the experiment.yaml of this folder."""
    if given and Path(given).is_dir():
        return str(Path(given, "experiment.yaml"))
    if given or options.get("data") or not Path("experiment.yaml").exists():
        return given
    return "experiment.yaml"
