"""Reading what people said about a sample: its keyphrases, or columns of themes or classes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from harness.analysis.corpus.spellings import Spellings
from harness.data.attributes import value_of
from harness.data.dataset import Dataset
from harness.data.labels import MOST_LABELS, YES_NO, classified, label_key
from harness.data.post import Post
from harness.data.readers.rows import blank, column_key
from harness.data.schema import Schema, Theme
from harness.data.silver import extracted_by
from harness.data.themes import Marked, ThemeIndex
from harness.runtime.errors import InputError, suggest
from harness.text.normal import Normaliser


class Labels(NamedTuple):
    source: str
    posts: list[Post]
    """These are the posts that were labelled."""
    names: list[str]
    """The files have columns for these classes or themes."""
    classes: list[list[str]]
    """This has the names that apply to each post."""
    has_phrases: bool
    """If this is true, each post lists its keyphrases."""
    blank_rows: int

    def has_attribute(self, name: str) -> bool:
        """Say whether any labelled phrase is marked as having this attribute, or as not."""
        phrases = (phrase for post in self.posts for phrase in post.keyphrases or ())
        return self.has_phrases and any(value_of(name, p.attributes) is not None for p in phrases)

    def marked(self, normaliser: Normaliser) -> list[list[Marked]]:
        return [
            [(normaliser.normal(phrase.text), phrase.theme) for phrase in post.keyphrases or ()]
            for post in (self.posts if self.has_phrases else ())
        ]


class LabelReader:
    def __init__(
        self,
        schema: Schema,
        spellings: Spellings,
        columns: Sequence[str],
        separator: str | None,
        corpus_size: int,
    ) -> None:
        """Without `columns`, it looks for those that fit the extraction's labels or themes."""
        self._schema, self._columns, self._separator = schema, columns, separator
        self._corpus_size = corpus_size
        marks = filter(None, spellings.marks)
        self._names = list(schema.labels) if schema.answer else [*schema.themes, *marks]
        if not self._names and len(spellings.forms) <= MOST_LABELS:
            self._names = list(spellings.forms)  # They may be class labels with no schema.

    def read(self, datasets: Sequence[Dataset]) -> Labels:
        files = list(map(self._read, datasets))
        keys = set.intersection(*(set(map(label_key, file.names)) for file in files))
        labels = Labels(
            " and ".join(file.source for file in files),
            [post for file in files for post in file.posts],
            [name for name in files[0].names if label_key(name) in keys],
            [classes for file in files for classes in file.classes],
            all(file.has_phrases for file in files),
            sum(file.blank_rows for file in files),
        )
        if not (labels.names or labels.has_phrases):
            raise InputError(f"{labels.source} have no column of labels in common.")
        return labels

    def _read(self, dataset: Dataset) -> Labels:
        source, columns = dataset.source, self._columns or self._label_columns(dataset)
        answers, names = dataset.posts, []
        if columns:
            _refuse_partly_filled(dataset, columns)
            schema = self._schema if self._schema.answer else Schema()
            (relabelled,), schema = classified([dataset], columns, schema, self._separator)
            answers, names = relabelled.posts, list(schema.labels)
            if self._schema.answer:
                self._refuse_other_labels(names, source)
        systems = extracted_by(dataset.labelled())
        if systems and (not columns or list(columns) == ["keyphrases"]):
            raise InputError(
                f"{source} is the output of {systems[0]}, and a system cannot correct itself. "
                "--labelled takes posts that people labelled; --draw writes a sample to label."
            )
        filled = [n for n, post in enumerate(answers) if post.keyphrases is not None]
        if not filled:
            raise InputError(
                f"No post in {source} is labelled. Fill in its columns, or name them with "
                "--keyphrases-column or --label."
            )
        if len(answers) < self._corpus_size:
            _refuse_ambiguous_blanks(answers[: filled[-1]], source, is_classes=bool(columns))
        posts = [dataset.posts[n] for n in filled]
        has_phrases = all(post.keyphrases is not None for post in posts)
        return Labels(
            source,
            posts,
            names,
            [answers[n].gold if columns else [] for n in filled],
            has_phrases and not (self._schema.answer or extracted_by(posts)),
            len(answers) - len(filled),
        )

    def _label_columns(self, dataset: Dataset) -> list[str]:
        """Prefer columns of yes and no that are named for labels, and then the keyphrases."""
        cells: dict[str, list[Any]] = {}
        for post in dataset:
            for column, cell in post.metadata.items():
                if not blank(cell):
                    cells.setdefault(column, []).append(cell)
        keys = set(map(column_key, self._names))
        named = [column for column in cells if column_key(column) in keys]
        if flags := [column for column in named if any(map(_is_flag, cells[column]))]:
            return flags
        if dataset.labelled():
            return ["keyphrases"] if self._schema.answer else []
        keys = set(map(label_key, self._names))
        fitting = [
            column
            for column, values in cells.items()
            if not keys.isdisjoint(label_key(str(_first(cell))) for cell in values)
        ]
        if len(fitting) > 1:
            raise InputError(
                f"In {dataset.source}, both {fitting[0]!r} and {fitting[1]!r} could hold the "
                "labels. Choose one with --label."
            )
        return fitting

    def _refuse_other_labels(self, names: list[str], source: str) -> None:
        known = set(map(label_key, self._names))
        for name in names:
            if label_key(name) not in known:
                raise InputError(
                    f"{source} has the label {name!r}, which the extraction has not. "
                    + suggest(name, self._names)
                )


def with_all_themes(schema: Schema, labels: Labels | None, normaliser: Normaliser) -> Schema:
    """Make each class label a theme, and add the themes that only the sample has."""
    if schema.answer:
        themes = {name: Theme(keyphrases=(name,)) for name in schema.labels}
    else:
        themes = dict(schema.themes)
        for name in labels.names if labels else ():
            if column_key(name) not in map(column_key, themes):
                themes[name] = Theme(keyphrases=(name,))
    schema = schema.model_copy(update={"themes": themes})
    marked = (pair for pairs in labels.marked(normaliser) for pair in pairs) if labels else ()
    names = ThemeIndex(schema, normaliser, marked).names
    return schema.model_copy(update={"themes": {name: themes.get(name, Theme()) for name in names}})


def _first(cell: Any) -> Any:
    return cell[0] if isinstance(cell, list) and cell else cell


def _is_flag(cell: Any) -> bool:
    return str(_first(cell)).strip().lower() in YES_NO


def _refuse_partly_filled(dataset: Dataset, columns: Sequence[str]) -> None:
    """Refuse a post with only some of its label cells filled.

    It would count as unlabelled, and such posts tend to be the ones with a yes.
    """
    keys = {column_key(column): column for column in columns}
    for post in dataset:
        filled = {column_key(name) for name, cell in post.metadata.items() if not blank(cell)}
        if not filled.isdisjoint(keys) and (empty := sorted(keys.keys() - filled)):
            raise InputError(
                f"In {dataset.source}, post {post.id!r} has labels, but none under "
                f"{keys[empty[0]]!r}. Write 1 or 0 in each of its cells."
            )


def _refuse_ambiguous_blanks(posts: Sequence[Post], source: str, *, is_classes: bool) -> None:
    """If an empty cell meant "nothing applies", leaving its post out would inflate every share."""
    skipped = next((post for post in posts if post.keyphrases is None), None)
    if skipped and not any(post.keyphrases == () for post in posts):
        nothing = "0 (or [] in a column of names)" if is_classes else "[]"
        raise InputError(
            f"In {source}, post {skipped.id!r} has no label, though later posts have. Write "
            f"{nothing} where nothing applies, and delete the rows that nobody read."
        )
