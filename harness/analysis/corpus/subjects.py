"""A theme or a phrase whose share of the posts is wanted."""

from typing import NamedTuple

import numpy as np

from harness.analysis.corpus.counts import CorpusCounts
from harness.scoring.arrays import Flags, Ints


class Subject(NamedTuple):
    theme: str | None
    phrase: str | None
    rows: Ints
    """The rows of `Mentions` from which the subject was extracted."""
    truth: Flags | None
    """Which posts of the labelled sample truly have the subject, or None if no label tells."""

    @classmethod
    def of_theme(cls, corpus: CorpusCounts, number: int) -> "Subject":
        theme = str(corpus.mentions.themes[number])
        truth = corpus.sample.has_theme(theme) if corpus.sample else None
        return cls(theme, None, corpus.mentions.posts_of_theme(number), truth)

    @classmethod
    def of_column(cls, corpus: CorpusCounts, column: int) -> "Subject":
        mentions, truth = corpus.mentions, None
        phrase, theme = mentions.phrases[column], mentions.theme_of(column)
        if corpus.sample:
            has_several_themes = len(mentions.find(phrase)) > 1
            truth = corpus.sample.has_phrase(phrase, theme if has_several_themes else None)
        return cls(theme, phrase, mentions.posts_with(column), truth)

    @classmethod
    def of_phrase(cls, corpus: CorpusCounts, wording: str, theme: int | None) -> "Subject":
        """Without `theme`, the phrase counts under any. It need not have been extracted."""
        mentions = corpus.mentions
        columns = [n for n in mentions.find(wording) if theme in (None, mentions.theme[n])]
        if len(columns) == 1:
            return cls.of_column(corpus, columns[0])
        name = None if theme is None else mentions.themes[theme]
        truth = corpus.sample.has_phrase(wording, name) if corpus.sample else None
        if columns:
            return cls(name, mentions.phrases[columns[0]], mentions.posts_with(*columns), truth)
        corpus.columns_of(wording)  # This suggests a spelling if no post has the phrase.
        return cls(name, mentions.normaliser.normal(wording), np.zeros(0, int), truth)
