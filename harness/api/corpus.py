"""What a corpus is about."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.analysis.corpus.insights import Counting, Insights
from harness.api.datasets import Columns, Where, layout_of, read_posts
from harness.data.dataset import Dataset
from harness.data.post import Post
from harness.data.schema import Schema
from harness.experiment.extract.state import state_of
from harness.report.corpus_page import insights_page
from harness.report.html import write_page
from harness.runtime.documents import validate
from harness.runtime.memory import bulk
from harness.runtime.progress import note, tracked

if TYPE_CHECKING:
    import pandas as pd


def insights(
    posts: "Where | Iterable[Post] | pd.DataFrame",
    *,
    schema: Schema | Where | None = None,
    columns: Columns = None,
    **settings: Any,
) -> Insights:
    """Count gold or extracted phrases. An extraction brings its own schema and language."""
    source, found = "the posts", Schema.of(schema)
    if isinstance(posts, str | Path):
        if state := state_of(Path(posts)):
            found = found if schema else Schema.model_validate(state.made_of["schema"])
            settings.setdefault("language", state.made_of["language"])
            if not state.complete:
                note(f"The extraction in {posts} is incomplete, so these counts are too.")
        source, posts = str(posts), read_posts(posts, columns)
    elif hasattr(posts, "itertuples"):
        posts = Dataset.from_frame(posts, layout_of(columns))  # type: ignore[arg-type]
    with bulk():
        return Insights(tracked(posts, "reading"), source, found, validate(Counting, settings))


def write_insights(found: Insights, out: Where = "results", phrase: str | None = None) -> Path:
    """Write the page and return its path. It opens on the companions of `phrase`."""
    with bulk():
        return write_page(Path(out), "insights.html", insights_page(found, phrase))
