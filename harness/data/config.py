"""The settings that say which posts an experiment uses, and how they are read."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypedDict, Union

from pydantic import ConfigDict, Field, PlainSerializer, PositiveInt

from harness.data.columns import Layout
from harness.data.dataset import Dataset
from harness.data.post import Post
from harness.data.schema import Schema
from harness.runtime.documents import Strict, validate
from harness.runtime.errors import InputError
from harness.runtime.fields import Many, MustExist, RelativePath, Swept

if TYPE_CHECKING:
    import pandas as pd

Posts: TypeAlias = Union[str, PathLike[str], Iterable[Post], "pd.DataFrame"]
_Posts = Annotated[
    Path | Dataset,
    MustExist,
    PlainSerializer(lambda posts: posts.source if isinstance(posts, Dataset) else str(posts)),
]


class DataConfig(Strict):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    posts: _Posts | None = Field(None, alias="data", description="The labelled posts.")
    train: _Posts | None = Field(None, description="Posts to draw examples and learn from.")
    train_limit: Swept[PositiveInt] | None = Field(
        None, description="Learn from a seeded sample of this size. A list gives a learning curve."
    )
    columns: Layout = Field(default_factory=Layout, description="The names of the columns.")
    encoding: str | None = Field(None, description="The encoding of the input files.")
    schema_: Annotated[Path | Schema, MustExist] | None = Field(
        None, alias="schema", description="The subject, themes and aliases."
    )
    label: Many[str] = Field((), description="Columns of class labels, to predict those instead.")
    show_columns: Many[str] = Field((), description="Show these, though they resemble the gold.")
    split: str | None = Field(None, description="The split to score.")
    limit: PositiveInt | None = Field(None, description="Score a seeded sample of this many posts.")
    judgements: Many[RelativePath] = Field((), description="Verdicts to score under as well.")

    @property
    def train_limits(self) -> list[int]:
        """These are in rising order."""
        limits = self.train_limit or ()
        return sorted(limits) if isinstance(limits, tuple) else [limits]

    def layout(self) -> Layout:
        encoding = {"encoding": self.encoding} if self.encoding else {}
        return validate(Layout, dict(self.columns) | encoding)

    def read(self, posts: object) -> Dataset:
        """Read `posts` or `train`. Cells of class labels are kept whole, to be split as labels."""
        if posts is None:
            raise InputError("There are no posts to read: pass --data, or an experiment file.")
        layout = self.layout().model_copy(update={"separator": "\0"} if self.label else {})
        return Dataset.of(posts, layout.for_labels(self.label))


class DataSettings(TypedDict, total=False):
    """The same as keyword arguments, less `data`, which some functions take on its own."""

    train: Posts
    train_limit: int | Sequence[int]
    columns: Layout | dict[str, Any]
    encoding: str
    schema: Schema | str | Path
    label: str | Sequence[str]
    show_columns: str | Sequence[str]
    split: str
    limit: int
    judgements: str | Path | Sequence[str | Path]
