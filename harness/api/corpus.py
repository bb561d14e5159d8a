"""Counting the phrases of a corpus, and writing the page of those counts."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack

from harness.analysis.corpus.counts import Counting, CountingSettings
from harness.analysis.corpus.insights import Insights
from harness.api.datasets import Columns, layout_of, rereader, sources_of
from harness.data.columns import Layout
from harness.data.config import Posts
from harness.data.curation.flow import flow_of
from harness.data.sample_sheet import read_sample
from harness.data.schema import Schema
from harness.data.skimming import skimmed_posts
from harness.extraction.state import state_of
from harness.report.html import write_page
from harness.report.labelling_notes import ON_PREVALENCE, suggested_gold
from harness.report.notebook.insights import NotebookInsights
from harness.report.pages.insights_page import insights_page
from harness.runtime.documents import validate
from harness.runtime.errors import InputError
from harness.runtime.memory import gc_paused
from harness.runtime.paths import FilePath
from harness.runtime.progress import note, tracked
from harness.runtime.signatures import lists_settings


@lists_settings(Counting)
def insights(
    posts: Posts,
    *,
    labelled: Posts | Sequence[FilePath] | None = None,
    schema: Schema | FilePath | None = None,
    columns: Columns = None,
    encoding: str | None = None,
    **settings: Unpack[CountingSettings],
) -> Insights:
    """Count gold or extracted phrases. `posts` may be what `extract` returned.

    An extraction brings its own schema and language, unless others are passed. `labelled` is a
    random sample of the posts with their true labels, in one file or several. It corrects the table
    `prevalence`. `columns` then describes it, and also `posts` unless that is an extraction.
    """
    posts = Path(posts) if isinstance(posts, PathLike) else posts
    chosen, extracted_with, flow = Schema.of(schema), None, None
    layout = layout_of_labels = layout_of(columns, encoding)
    if isinstance(posts, str | Path) and (state := state_of(Path(posts))):
        stored = Schema.model_validate(state.made_of["schema"])
        chosen, extracted_with = (chosen, stored) if schema else (stored, None)
        chosen = stored if stored.answer else chosen.model_copy(update={"answer": None})
        layout = layout if labelled is None else Layout()
        settings.setdefault("language", state.made_of["language"])
        flow = state.flow
        if not state.complete:
            note(f"The extraction in {posts} is incomplete, so these counts are too.")
    counting = validate(Counting, settings)
    if counting.label and labelled is None:
        raise InputError("--label names columns of the labelled sample: pass it as --labelled.")
    sample_layout = layout_of_labels.for_labels(counting.label).for_joining()
    sources = [] if labelled is None else sources_of(labelled)
    samples = [read_sample(source, sample_layout) for source in sources]
    sampled = [post for sample in samples for post in sample.labelled()]
    if caveat := suggested_gold(sampled, ON_PREVALENCE):
        note(caveat)
    stream, source = skimmed_posts(posts, layout)
    with gc_paused():
        corpus = NotebookInsights(
            tracked(stream, "reading"),
            source,
            chosen,
            counting,
            rereader(posts, layout),
            extracted_with,
            samples,
            layout_of_labels.separator,
        )
        corpus.flow = flow or flow_of(posts, corpus.posts + sum(corpus.left_out.values()))
        return corpus.checked()


def write_insights(found: Insights, out: FilePath = "results", phrase: str | None = None) -> Path:
    """Write the page and return its path. It opens on the companions of `phrase`."""
    with gc_paused():
        return write_page(Path(out), "insights.html", insights_page(found, phrase))
