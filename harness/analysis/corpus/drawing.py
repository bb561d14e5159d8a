"""Drawing a random sample of a corpus, as a table for people to label."""

from pathlib import Path

import numpy as np

from harness.analysis.corpus.counts import CorpusCounts
from harness.data.post import Post
from harness.data.sample_sheet import write_sample
from harness.runtime.errors import InputError


def draw_sample(corpus: CorpusCounts, out: Path, size: int, seed: int) -> int:
    """The table has none of the system's answers, which would sway those who label it.

    Its posts are in random order, so that those labelled first are a random sample too.
    """
    posts = corpus.all_posts
    order = np.random.default_rng(abs(seed)).permutation(posts.size)
    if corpus.sample:
        order = order[~np.isin(order, corpus.sample.positions)]
    if not len(order):
        raise InputError(f"Every post of {corpus.source} is labelled already.")
    drawn = (posts[position] for position in order[:size].tolist())
    sample = [Post(id=id_, title=title, text=text) for id_, title, text in drawn]
    return write_sample(out, sample, sheet_columns(corpus))


def sheet_columns(corpus: CorpusCounts) -> list[str]:
    """A further sample is labelled as the first was."""
    themes = [theme for theme in corpus.mentions.themes if theme]
    if corpus.sample:
        return [*corpus.sample.columns, *["keyphrases"] * corpus.sample.has_phrases]
    return themes if corpus.classifies else [*themes, "keyphrases"]
