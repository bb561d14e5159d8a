"""Classification: a post's labels take the place of its keyphrases, so all else stays the same."""

from collections.abc import Sequence
from typing import Any

from harness.data.cells import ListColumn, as_text
from harness.data.columns import USUAL_NAMES
from harness.data.dataset import Dataset
from harness.data.post import Keyphrase, Post
from harness.data.readers.rows import blank, column_key
from harness.data.schema import Label, Schema
from harness.runtime.errors import InputError, suggest
from harness.text.normal import tidy

MOST_LABELS = 200
YES_NO = dict.fromkeys(("1", "1.0", "yes", "y", "true"), True) | dict.fromkeys(
    ("0", "0.0", "no", "n", "false"), False
)


def classified(
    datasets: Sequence[Dataset], columns: Sequence[str], schema: Schema
) -> tuple[list[Dataset], Schema]:
    """The datasets with these columns as their gold, and the schema of that task.

    Columns of yes and no are each one label. Any other column holds the labels' names.
    """
    posts = [post for each in datasets for post in each]
    cells = {column: _cells(posts, column) for column in columns}
    flags = all(
        str(c).strip().lower() in YES_NO for own in cells.values() for c in own if not blank(c)
    )
    if flags:
        gold = [
            _flagged(dict(zip(columns, row, strict=True)))
            for row in zip(*cells.values(), strict=True)
        ]
    elif len(columns) > 1:
        raise InputError(
            "With several --label columns, each must hold only yes and no, or 1 and 0."
        )
    else:
        gold = _named(cells[columns[0]], schema)
    defined = {tidy(name): (name, label) for name, label in schema.labels.items()}
    used = {tidy(name): name for own in ([columns] if flags else gold[::-1]) for name in own or ()}
    for form in used.keys() - defined.keys() if defined and not flags else ():
        raise InputError(
            f"The schema has no label {used[form]!r}. {suggest(used[form], schema.labels)}"
        )
    forms = list(used) if flags else list(defined) or sorted(used)
    labels = dict(defined.get(form) or (used[form], Label()) for form in forms)
    if not 0 < len(labels) <= MOST_LABELS:
        raise InputError(
            f"{columns[0]!r} has {len(labels):,} labels; 1 to {MOST_LABELS} can be scored."
        )
    one_each = all(len(own) == 1 for own in gold if own is not None)
    kind = (
        "binary" if flags and len(columns) == 1 else "one" if one_each and not flags else "several"
    )
    spelt, hidden = {tidy(name): name for name in labels}, set(map(column_key, columns))
    relabelled = iter(
        post.model_copy(
            update={
                "keyphrases": own
                if own is None
                else tuple(Keyphrase(spelt[tidy(n)], spelt[tidy(n)]) for n in own),
                "annotations": {},
                "metadata": {k: v for k, v in post.metadata.items() if column_key(k) not in hidden},
            }
        )
        for post, own in zip(posts, gold, strict=True)
    )
    return (
        [Dataset([next(relabelled) for _ in each], each.source) for each in datasets],
        Schema(
            subject=schema.subject, labels=labels, answer=kind if flags else schema.answer or kind
        ),
    )


def _cells(posts: Sequence[Post], column: str) -> list[Any]:
    names = {name for post in posts for name in post.metadata}
    if found := [name for name in names if column_key(name) == column_key(column)]:
        return [
            next((p.metadata[name] for name in found if name in p.metadata), None) for p in posts
        ]
    if column_key(column) in (
        "keyphrases",
        *USUAL_NAMES["keyphrases"],
    ):  # read as keyphrases already
        lists = [None if post.keyphrases is None else post.gold for post in posts]
        flags = all(len(own) == 1 and own[0].lower() in YES_NO for own in lists if own is not None)
        return [own and own[0] for own in lists] if flags else lists
    raise InputError(f"The posts have no column {column!r}. {suggest(column, sorted(names))}")


def _flagged(row: dict[str, Any]) -> list[str] | None:
    if any(map(blank, row.values())):
        return None
    return [column for column, cell in row.items() if YES_NO[str(cell).strip().lower()]]


def _named(cells: list[Any], schema: Schema) -> list[list[str] | None]:
    known, column = set(map(tidy, schema.labels)), ListColumn(lambda: cells)
    try:
        lists = [[c] if isinstance(c, str) and tidy(c) in known else column.split(c) for c in cells]
        return [own if own is None else [as_text(name).strip() for name in own] for own in lists]
    except ValueError as error:
        raise InputError(f"In the label column, {error}.") from None
