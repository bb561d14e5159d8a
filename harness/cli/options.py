"""Options that several commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
_PARTS = ("text", "title", "id", "keyphrases", "split", "annotator", "start", "end", "theme")
_MATCHES = ("exact", "stem", "fuzzy", "semantic", "span")
SAMPLE = "--limit", "--sample"
"""Both name the size of a seeded sample, in every command that takes one."""
COUNT = click.IntRange(0)


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def flag(*names: str, help: str) -> Callable[[F], F]:
    """The flag is None unless it is passed, so that it does not override an experiment file."""
    return click.option(*names, is_flag=True, default=None, help=help)


def choice(name: str, values: Sequence[str], help: str, multiple: bool = False) -> Callable[[F], F]:
    return click.option(name, type=click.Choice(values), multiple=multiple, help=help)


def _spelling_of(parameter: str, *names: str, **attributes: Any) -> Callable[[F], F]:
    """An option that gives the value of another parameter, whose callback finds it in `meta`."""

    def keep(context: click.Context, _: click.Parameter, value: Any) -> None:
        context.meta[parameter] = value

    return click.option(*names, is_eager=True, expose_value=False, callback=keep, **attributes)


def _json_or_format(context: click.Context, _: click.Parameter, as_json: bool) -> bool:
    return as_json or context.meta.get("as_json") == "json"


def _file_or_option(context: click.Context, _: click.Parameter, path: str | None) -> str | None:
    if path and context.meta.get("experiment"):
        raise click.UsageError("Give EXPERIMENT or --experiment, not both.")
    return path or context.meta.get("experiment")


as_json = together(
    _spelling_of(
        "as_json", "--format", type=click.Choice(["text", "json"]), help="Print in this form."
    ),
    click.option(
        "--json",
        "as_json",
        is_flag=True,
        callback=_json_or_format,
        help="This is short for --format json.",
    ),
)
experiment = together(
    click.argument("experiment", required=False, callback=_file_or_option),
    _spelling_of(
        "experiment",
        "--experiment",
        "option",
        metavar="FILE",
        help="This is the same as EXPERIMENT.",
    ),
)
cache = click.option(
    "--cache", metavar="DIR", help="Keep replies here.  [default: ~/.cache/harness/cache]"
)
seed = click.option("--seed", type=int, help="Seed every random choice.  [default: 0]")
schema = click.option("--schema", metavar="FILE", help="Read the subject, themes and aliases.")
language = click.option(
    "--language", metavar="CODE", help="The posts are in this language, such as de.  [default: en]"
)
average = choice(
    "--average", ["micro", "macro", "means", "kpeval"], "Average posts this way.  [default: micro]"
)
missing_is_empty = click.option(
    "--missing-is-empty", is_flag=True, help="An annotator who lacks a post marked nothing in it."
)
label = click.option(
    "--label", multiple=True, metavar="COLUMN", help="Classify posts by these columns of labels."
)
dry_run = click.option("--dry-run", is_flag=True, help="Count calls and cost, and send nothing.")
train = click.option("--train", metavar="FILE", help="Draw examples and learn from these posts.")
train_limit = click.option(
    "--train-limit",
    type=int,
    multiple=True,
    metavar="N",
    help="Learn from a seeded sample of N posts. In a run, repeat it for a learning curve.",
)
theme = click.option("--theme", help="Keep only this theme; `none` keeps phrases without one.")
posts_listed = click.option(
    "--limit", type=COUNT, default=5, show_default=True, help="List this many posts."
)
author_column = click.option("--author-column", metavar="NAME", help="This column has the author.")
dates = together(
    click.option("--date-column", metavar="NAME", help="This column has the date."),
    choice("--date-order", ["dmy", "mdy"], "Read dates such as 01/02/24 in this order."),
)
columns = together(
    *(
        click.option(f"--{part}-column", metavar="NAME", help=f"This column has the {part}.")
        for part in _PARTS
    ),
    click.option("--separator", help="Split lists at comma, semicolon, bar, lines or any text."),
    click.option("--sheet", metavar="NAME", help="Read this sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="Name the encoding.  [default: detected]"),
    click.option("--no-quotes", "quotes", flag_value="no", help="Double quotes are plain text."),
)
data = together(
    click.option("--data", metavar="FILE", help="Read the labelled posts."),
    train,
    train_limit,
    label,
    click.option(
        "--show-column",
        "show_columns",
        multiple=True,
        metavar="NAME",
        help="Let systems see these columns, though they resemble the gold.",
    ),
    click.option("--split", help="Score this split.  [default: dev, else all but train]"),
    click.option(*SAMPLE, type=int, help="Score a seeded sample of this many posts."),
    schema,
    language,
    seed,
)
prompting = together(
    click.option(
        "--examples",
        type=int,
        multiple=True,
        help="Show this many few-shot examples.  [default: 3]",
    ),
    click.option(
        "--example-words",
        type=int,
        multiple=True,
        help="Cut each example's text to this many words.",
    ),
    choice(
        "--similarity",
        ["lexical", "embedding"],
        "Choose how few-shot-similar finds examples.  [default: lexical]",
        multiple=True,
    ),
    choice(
        "--output", ["json", "text"], "Ask for this form of reply.  [default: json]", multiple=True
    ),
    flag("--standard-names", help="Ask for standard names in place of slang."),
)
models_and_baselines = together(
    click.option(
        "--model", "models", multiple=True, help="Ask a LiteLLM model, direct/NAME or local/REPO."
    ),
    click.option(
        "--baseline",
        "baselines",
        multiple=True,
        metavar="NAME",
        help="Run a baseline, such as tfidf, dictionary or sbert; `classic` runs several.",
    ),
    click.option("--tagger", help="Tag with lexicon, spacy or spacy:MODEL.  [default: lexicon]"),
)
calls = together(
    click.option("--api-base", metavar="URL", help="Use this endpoint for models that name none."),
    click.option(
        "--concurrency", type=int, help="Cap each endpoint's calls at once.  [default: adaptive]"
    ),
    click.option("--timeout", type=float, help="Give a reply this many seconds.  [default: 300]"),
    click.option("--budget", type=float, metavar="USD", help="Never spend more than this."),
    flag("--offline", help="Use the cache alone."),
    cache,
)
executor = together(
    click.option(
        "--workers", type=int, help="Run baselines in this many processes.  [default: one per core]"
    ),
    click.option("--cluster", metavar="ADDRESS", help="Run baselines on this Dask scheduler."),
)
metric = click.option(
    "--metric", metavar="NAME", help="Rank by precision, recall, f2 or the like.  [default: f1]"
)
match = choice("--match", _MATCHES, "Match in these ways.  [default: exact, fuzzy]", multiple=True)
typed = flag("--typed", help="Ask for each phrase's theme, and count a hit only if that is right.")
scoring = together(
    metric,
    match,
    click.option(
        "--k",
        multiple=True,
        metavar="N|M|O",
        help="Score N phrases, the whole answer (M) or as many as the gold has (O).  [default: M]",
    ),
    average,
    click.option(
        "--margin",
        type=float,
        help="Call a system adequate within this of the best.  [default: 0.02]",
    ),
    click.option(
        "--corpus-size", type=int, metavar="N", help="Give costs for N posts.  [default: 100000]"
    ),
    flag("--embeddings", help="Find synonyms and compute the embedding metrics."),
)
judgements = click.option(
    "--judgements",
    multiple=True,
    metavar="FILE",
    help="Also score under the verdicts in this file.",
)
table_format = together(
    choice("--format", ["text", "csv", "markdown", "latex", "json"], "Print tables in this form."),
    click.option("--csv", "as_csv", is_flag=True, help="This is short for --format csv."),
    click.option("--json", "as_json", is_flag=True, help="This is short for --format json."),
)
paper = click.option(
    "--paper", metavar="DIR", help="Write tables, figures and a methods section for a paper here."
)
out = together(
    click.option("--out", metavar="DIR", help="Save the run here.  [default: results/DATE-NAME]"),
    flag("--overwrite", help="Replace a finished run in --out."),
)


def settings(options: dict[str, Any]) -> dict[str, Any]:
    """Keep the options that were passed, under the names that the Python API has for them."""
    passed = {name: value for name, value in options.items() if value not in (None, ())}
    names = {f"{part}_column": part for part in _PARTS}
    names |= {name: name for name in ("separator", "sheet", "quotes", "encoding")}
    layout = {part: passed.pop(name) for name, part in names.items() if name in passed}
    return passed | ({"columns": layout} if layout else {})


def pop_format(options: dict[str, Any]) -> str:
    """Remove the options of `table_format`, and return the format that they ask for."""
    form, as_csv, as_json = (options.pop(name) for name in ("format", "as_csv", "as_json"))
    return "csv" if as_csv else "json" if as_json else form or "text"


def experiment_file(path: str | None, options: dict[str, Any]) -> str | None:
    """With neither a file nor --data, the experiment is this folder's experiment.yaml."""
    if path or options.get("data") or not Path("experiment.yaml").exists():
        return path
    return "experiment.yaml"
