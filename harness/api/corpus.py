"""Counting the phrases of a corpus, and writing the page of those counts."""

from pathlib import Path
from typing import Unpack

from harness.analysis.corpus.counts import Counting, CountingSettings
from harness.analysis.corpus.insights import Insights
from harness.api.datasets import Columns, FilePath, layout_of, rereader
from harness.data.config import Posts
from harness.data.dataset import placed_posts
from harness.data.schema import Schema
from harness.extraction.state import state_of
from harness.report.html import write_page
from harness.report.insights_page import insights_page
from harness.runtime.documents import validate
from harness.runtime.memory import gc_paused
from harness.runtime.progress import note, tracked
from harness.runtime.signatures import lists_settings


@lists_settings(Counting)
def insights(
    posts: Posts,
    *,
    schema: Schema | FilePath | None = None,
    columns: Columns = None,
    encoding: str | None = None,
    **settings: Unpack[CountingSettings],
) -> Insights:
    """Count gold or extracted phrases.

    An extraction brings its own schema and language, unless others are passed.
    """
    chosen, extracted_with = Schema.of(schema), None
    if isinstance(posts, str | Path) and (state := state_of(Path(posts))):
        stored = Schema.model_validate(state.made_of["schema"])
        chosen, extracted_with = (chosen, stored) if schema else (stored, None)
        settings.setdefault("language", state.made_of["language"])
        if not state.complete:
            note(f"The extraction in {posts} is incomplete, so these counts are too.")
    counting = validate(Counting, settings)
    columns = layout_of(columns, encoding)
    placed, source = placed_posts(posts, columns)
    with gc_paused():
        stream = tracked((post for _, post in placed), "reading")
        return Insights(stream, source, chosen, counting, rereader(posts, columns), extracted_with)


def write_insights(found: Insights, out: FilePath = "results", phrase: str | None = None) -> Path:
    """Write the page and return its path. It opens on the companions of `phrase`."""
    with gc_paused():
        return write_page(Path(out), "insights.html", insights_page(found, phrase))
