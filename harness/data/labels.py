"""Reading class labels. They take the place of a post's keyphrases, and are scored as those are."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import Any

from harness.data.cells import ListColumn, as_text
from harness.data.columns import KEYPHRASE_NAMES
from harness.data.dataset import Dataset
from harness.data.post import Keyphrase, Post
from harness.data.readers.rows import blank, column_key
from harness.data.schema import Label, Schema
from harness.runtime.errors import InputError, suggest
from harness.text.normal import Normaliser, tidy

MOST_LABELS = 200
YES_NO = dict.fromkeys(("1", "1.0", "yes", "y", "true"), True) | dict.fromkeys(
    ("0", "0.0", "no", "n", "false"), False
)
_NUMBER = re.compile(r"([+-]?\d+)(?:\.0*)?")


def label_key(label: str) -> str:
    """Labels with one key are one label: `Pain` and `pain`, or `1` and `1.0`, but not `-1`."""
    bare = unicodedata.normalize("NFKC", label).strip().replace("\u2212", "-")
    if number := _NUMBER.fullmatch(bare):
        return number[1].removeprefix("+")
    return tidy(bare) or bare


class LabelNormaliser(Normaliser):
    """Class labels are compared whole, by their keys. They have no aliases and no inflections."""

    def normal(self, phrase: str) -> str:
        return label_key(phrase)

    def stem(self, normal: str) -> str:
        return normal

    def uninflected(self, normal: str) -> str:
        return normal


def classified(
    datasets: Sequence[Dataset], columns: Sequence[str], schema: Schema, separator: str | None
) -> tuple[list[Dataset], Schema]:
    """The datasets with these columns as their gold, and the schema of that task.

    Columns of yes and no are each one label. Any other column holds the labels' names.
    """
    posts = [post for dataset in datasets for post in dataset]
    cells = [list(map(_unlisted, _cells(posts, column))) for column in columns]
    stray = next(_cells_that_are_no_flags(posts, columns, cells), None)
    if not stray:
        gold = [_flagged(columns, row) for row in zip(*cells, strict=True)]
        names, kind = list(columns), "binary" if len(columns) == 1 else "several"
    elif len(columns) > 1:
        raise InputError(
            f"{stray}. With several --label columns, or a column for each theme, each must hold "
            "only yes and no, or 1 and 0."
        )
    else:
        gold = _named(cells[0], schema, separator)
        names = _label_names(gold, schema)
        one_each = all(len(labels) == 1 for labels in gold if labels is not None)
        kind = schema.answer or ("one" if one_each else "several")
    if not 0 < len(names) <= MOST_LABELS:
        raise InputError(
            f"{columns[0]!r} has {len(names):,} labels; 1 to {MOST_LABELS} can be scored."
        )
    spellings = {label_key(name): name for name in (*names, *schema.labels)}
    names, hidden = [spellings[label_key(name)] for name in names], set(map(column_key, columns))

    def relabelled(post: Post, labels: list[str] | None) -> Post:
        spelt = (spellings[label_key(label)] for label in labels or ())
        keyphrases = None if labels is None else tuple(Keyphrase(name, name) for name in spelt)
        metadata = {k: v for k, v in post.metadata.items() if column_key(k) not in hidden}
        return post.model_copy(
            update={"keyphrases": keyphrases, "annotations": {}, "metadata": metadata}
        )

    new_posts = map(relabelled, posts, gold)
    definitions = {name: schema.labels.get(name, Label()) for name in names}
    return (
        [Dataset(islice(new_posts, len(dataset)), dataset.source) for dataset in datasets],
        Schema(subject=schema.subject, labels=definitions, answer=kind),
    )


def _label_names(gold: list[list[str] | None], schema: Schema) -> list[str]:
    """The schema's labels; or if it has none, those that the posts have, as first written."""
    used = {label_key(name): name for labels in reversed(gold) for name in labels or ()}
    if not schema.labels:
        return [used[key] for key in sorted(used)]
    if unknown := used.keys() - set(map(label_key, schema.labels)):
        name = used[min(unknown)]
        raise InputError(f"The schema has no label {name!r}. {suggest(name, schema.labels)}")
    return list(schema.labels)


def _cells(posts: Sequence[Post], column: str) -> list[Any]:
    names = {name for post in posts for name in post.metadata}
    if spellings := [name for name in names if column_key(name) == column_key(column)]:
        return [next((p.metadata[s] for s in spellings if s in p.metadata), None) for p in posts]
    if column_key(column) in KEYPHRASE_NAMES:
        return [None if post.keyphrases is None else post.gold for post in posts]
    raise InputError(f"The posts have no column {column!r}. {suggest(column, sorted(names))}")


def _cells_that_are_no_flags(
    posts: Sequence[Post], columns: Sequence[str], cells: Sequence[Sequence[Any]]
) -> Iterator[str]:
    """Describe each cell that holds something other than yes or no."""
    for column, values in zip(columns, cells, strict=True):
        for post, cell in zip(posts, values, strict=True):
            if not (blank(cell) or str(cell).strip().lower() in YES_NO):
                yield f"The post {post.id!r} has {str(cell)[:40]!r} under {column!r}"


def _unlisted(cell: Any) -> Any:
    """An annotation tool exports a single choice, such as yes or no, as a list of one."""
    is_flag = isinstance(cell, list) and len(cell) == 1 and str(cell[0]).lower() in YES_NO
    return cell[0] if is_flag else cell


def _flagged(columns: Sequence[str], row: Sequence[Any]) -> list[str] | None:
    """The columns that say yes. A post with any empty cell is unlabelled."""
    flags = (YES_NO[str(cell).strip().lower()] for cell in row)
    return None if any(map(blank, row)) else list(compress(columns, flags))


def _named(cells: list[Any], schema: Schema, separator: str | None) -> list[list[str] | None]:
    """Each cell's labels. A cell that is the name of a label in the schema is never split."""
    known = set(map(label_key, schema.labels))
    cells = [[c] if isinstance(c, str) and label_key(c) in known else c for c in cells]
    texts = [cell for cell in cells if isinstance(cell, str) and not _is_literal(cell)]
    try:
        if not (separator or known or _commas_separate(texts)):
            texts = [text.replace(",", "") for text in texts]
            separator = None if any(re.search(r"[;|\n]", text.strip()) for text in texts) else ";"
        column = ListColumn(lambda: texts, separator)
        lists = map(column.split, cells)
        return [names and [as_text(name).strip() for name in names] for names in lists]
    except ValueError as error:
        raise InputError(f"In the label column, {error}.") from None


def _is_literal(cell: str) -> bool:
    return cell.lstrip().startswith(("[", "(", "{"))


def _commas_separate(cells: Sequence[str]) -> bool:
    """Whether commas divide labels, as in "pain, sleep", or are in a name, as in "Pain, chronic".

    They divide labels if what follows a comma in one cell comes first in another.
    """
    pieces = {piece.strip() for cell in set(cells) for piece in re.split(r"[;|\n]", cell)}
    lists = [[part.strip() for part in piece.split(",")] for piece in sorted(pieces)]
    with_commas = [parts for parts in lists if len(parts) > 1]
    later = {part for parts in with_commas for part in parts[1:]}
    if {label_key(parts[0]) for parts in lists} & set(map(label_key, later - {""})):
        return True
    one_name = all(parts[0][:1].isupper() and parts[1][:1].islower() for parts in with_commas)
    followed = {label_key(parts[0]) for parts in with_commas}
    if one_name or followed.isdisjoint(label_key(parts[0]) for parts in lists if len(parts) == 1):
        return False
    raise ValueError(
        f"{', '.join(with_commas[0])!r} could be one label or several. Pass --separator comma if "
        "it is several, or --separator semicolon if it is one"
    )
