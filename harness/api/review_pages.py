"""Serving the local pages on which people judge errors and label posts."""

import getpass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from pydantic import Field, PositiveInt

from harness.api.datasets import Columns, layout_of
from harness.data.config import Posts
from harness.data.dataset import placed_posts
from harness.data.schema import Schema
from harness.extraction.state import state_of
from harness.report.review_pages.judging import JudgingPage
from harness.report.review_pages.labelling import LabellingPage
from harness.report.review_pages.payloads import Page
from harness.review.first_gold import exporting
from harness.review.first_gold.exporting import ENDINGS, Exported, Tool
from harness.review.first_gold.gold_file import GoldFile
from harness.review.first_gold.suggestions import PostToLabel, draw_posts, theme_names
from harness.review.marks import Marker
from harness.review.session import Review
from harness.runtime.documents import Strict, validate
from harness.runtime.errors import InputError, suggest
from harness.runtime.paths import FilePath
from harness.runtime.progress import note, tracked
from harness.runtime.signatures import lists_settings
from harness.text.stems import language_code

if TYPE_CHECKING:
    from harness.report.review_pages.server import ReviewServer


class LabellingSettings(TypedDict, total=False):
    blind: bool
    """Show no suggestions."""
    sample: int
    """Offer this many posts."""
    seed: int
    schema: Schema | FilePath
    language: str
    columns: Columns
    encoding: str


class _Drawing(Strict):
    blind: bool = False
    sample: PositiveInt = 2000
    seed: int = 0
    schema_: Schema | Path | None = Field(None, alias="schema")
    language: str | None = None
    columns: Columns = None
    encoding: str | None = None


class _Drawn(NamedTuple):
    posts: list[PostToLabel]
    source: str
    schema: Schema
    marker: Marker


def serve_review(review: Review, *, sample: int | None = None, port: int = 0) -> "ReviewServer":
    """Start the page on which a person judges a run's errors. Open its `url`, and `close` it."""
    return _serve(JudgingPage(review, sample), port)


@lists_settings(_Drawing)
def serve_labelling(
    posts: Posts,
    out: FilePath,
    *,
    by: str | None = None,
    port: int = 0,
    **settings: Unpack[LabellingSettings],
) -> "ReviewServer":
    """Start the page on which a person labels posts. Open its `url`, and `close` it.

    If `posts` is an extraction, its phrases are suggested, and it brings its own schema and
    language. Each finished post is saved in `out`, and a later call carries on from there.
    """
    gold = GoldFile(Path(out))
    if isinstance(posts, str | PathLike) and Path(posts).resolve() == gold.path.resolve():
        raise InputError(f"{out} is the input, which is never changed. Choose another --out.")
    drawn = _draw(posts, settings)
    gold.check_belongs_to((offered.post for offered in drawn.posts), drawn.source)
    name = by or getpass.getuser()
    return _serve(LabellingPage(drawn.posts, gold, drawn.schema, drawn.marker, name), port)


@lists_settings(_Drawing)
def export_suggestions(
    posts: Posts, out: FilePath, tool: Tool, **settings: Unpack[LabellingSettings]
) -> Exported:
    """Write the posts that `serve_labelling` would offer as a file for an annotation tool."""
    if tool not in ENDINGS:
        raise InputError(f"There is no export for {tool!r}. {suggest(tool, ENDINGS)}")
    drawn = _draw(posts, settings)
    suggestions = (phrase for offered in drawn.posts for phrase in offered.suggestions)
    themes = theme_names(drawn.schema, suggestions)
    return exporting.export(drawn.posts, tool, Path(out), themes, drawn.marker)


def _serve(page: Page, port: int) -> "ReviewServer":
    from harness.report.review_pages.server import ReviewServer  # aiohttp is slow to import.

    return ReviewServer(page, port)


def _draw(posts: Posts, settings: LabellingSettings) -> _Drawn:
    drawing = validate(_Drawing, settings)
    posts = Path(posts) if isinstance(posts, PathLike) else posts
    state = state_of(Path(posts)) if isinstance(posts, str | Path) else None
    made_of = state.made_of if state else {}
    stored = Schema.model_validate(made_of.get("schema", {}))
    schema = Schema.of(drawing.schema_ or stored)
    if stored.answer or (schema.labels and not schema.themes):
        raise InputError(
            "These posts need class labels, and `review` marks only phrases. For a table of posts "
            "to classify, run `harness insights EXTRACTION --draw sample.csv`."
        )
    if state and not state.complete:
        note(f"The extraction in {posts} is incomplete, so this is no sample of the whole corpus.")
    language = language_code(drawing.language or made_of.get("language", "en"))
    layout = layout_of(drawing.columns, drawing.encoding)
    placed, source = placed_posts(posts, layout)
    stream = tracked((post for _, post in placed), "reading")
    drawn = draw_posts(
        stream, source, sample=drawing.sample, seed=drawing.seed, blind=drawing.blind
    )
    return _Drawn(drawn, source, schema, Marker(schema, language))
