"""The page of `harness insights`: which figures and tables it shows, and what each count opens."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from harness.analysis.corpus.insights import Insights
from harness.analysis.rows import Row, Table
from harness.data.themes import NO_THEME, theme_name
from harness.report.figures.corpus import estimates, insights_figures
from harness.report.figures.figure import Figure
from harness.report.labelling_notes import ON_PREVALENCE, suggested_gold
from harness.report.numbers import fixed, interval, p_cell, percent, points
from harness.report.pages.blocks import (
    Block,
    Columns,
    Link,
    Selection,
    chart,
    chips,
    folded,
    folded_table,
    link,
    links_in,
    menu,
    section,
    side_by_side,
    table,
    text,
)
from harness.report.pages.corpus_posts import PageCorpus
from harness.report.pages.document import Document
from harness.report.pages.wordings import wordings
from harness.report.prevalence_notes import corpus_caveats
from harness.runtime.progress import counted

_ROWS, _COMMONEST, _RARE, _COMPANIONS = 100, 1000, 150, 15
_UNFOLDED = 12  # Any further blocks of one kind are folded away.
_MEASURES: Columns = {
    "Expected": lambda row: fixed(row["expected"], 1),
    "NPMI": lambda row: fixed(row["npmi"], 2),
    "G²": lambda row: fixed(row["g2"], 1),
}
_ABOUT_MEASURES = (
    "Expected is the count if the two were independent. NPMI is 0 then, and 1 if they always "
    "come together. G² is the weight of the evidence."
)
_ABOUT_P = "p allows for every pair that could have been listed: above 0.05, a pair may be chance."


def insights_page(insights: Insights, phrase: str | None) -> str:
    """The page opens on the companions of `phrase`, and gives it a trend and an estimate."""
    return _InsightsPage(insights, phrase).page()


class _InsightsPage:
    def __init__(self, insights: Insights, phrase: str | None) -> None:
        self._insights, self._phrase, self._posts = insights, phrase, PageCorpus(insights)
        self._columns = insights.columns_of(phrase) if phrase else []
        self._chosen = [insights.mentions.phrases[column] for column in self._columns[:1]]
        self._figures = list(insights_figures(insights, phrase).values())
        self._share = "Uncorrected share" if insights.extracted else "Share"
        self._authors: Columns = {"Authors": "authors"} if insights.design.authors else {}

    def page(self) -> str:
        """To show a new table, add it to one of these sections."""
        insights = self._insights
        prevalence = estimates(insights, "prevalence", self._phrase)
        sections = [
            section("prevalence", "Prevalence", *self._prevalence(prevalence)),
            section("frequency", "Frequency", *self._frequencies()),
            section("wordings", "Wordings", wordings(insights, self._posts, self._columns)),
            section("together", "Co-occurrence", *self._charts("theme-pairs"), *self._pairs()),
            section("companions", "Companions", self._companions()),
            section("rare", "Rare phrases", *self._rare()),
            section("trends", "Trends", *self._trends()),
        ]
        data = self._posts.for_page(links_in(sections))
        distinct = counted(insights.mentions.distinct, "distinct phrase")
        notes = ["Counts are of posts, and each phrase, bar and linked count leads to them."]
        if (held := len(data["ids"])) < insights.posts:
            notes.append(
                f"The counts cover every post. The page holds {held:,}: a random sample, and some "
                "for each link."
            )
        notes += corpus_caveats(insights, prevalence)
        if insights.sample and (caveat := suggested_gold(insights.sample.posts, ON_PREVALENCE)):
            notes.append(caveat)
        title = f"Insights: {Path(insights.source).name}"
        authors = f" by {counted(insights.design.authors, 'author')}" * bool(self._authors)
        findings = [f"{counted(insights.posts, 'post')}{authors} with {distinct}."]
        return Document(title, [], findings, notes, sections).html("insights", {"post-data": data})

    def _of_kind(self, kind: str) -> list[Figure]:
        return [figure for figure in self._figures if figure.kind == kind]

    def _charts(self, kind: str, *, half: bool = False) -> list[Block]:
        return [chart(figure, self._counted_by, half=half) for figure in self._of_kind(kind)]

    def _counted_by(self, row: Row) -> Selection | None:
        """Say which posts a mark counts. An estimate counts none, and nor does an empty period."""
        if "extracted" in row or row.get("of") == 0:
            return None
        if "theme_a" in row:
            return self._posts.theme_pair(row["theme_a"], row["theme_b"])
        period = {"period": row["period"]} if "period" in row else {}
        if not row.get("phrase"):
            return {"theme": row["theme"]} | period
        return {"phrase": self._posts.phrase(row["phrase"], row["theme"])} | period

    def _prevalence(self, rows: Table) -> list[Block]:
        def subject(row: Row) -> str:
            return str(row.get("phrase") or row["theme"])

        def shares(form: Callable[[float | None], str]) -> Columns:
            return {
                "Uncorrected": lambda row: form(row["extracted"]),
                "Estimate": lambda row: form(row["estimate"]),
                "95% interval": lambda row: interval(row["low"], row["high"], form),
            }

        counting = self._insights.counting
        subgroups = {subject(f.subject): chart(f) for f in self._of_kind("subgroups")}
        differences = estimates(self._insights, "differences", self._phrase)
        columns: Columns = {
            "Of": subject,
            **({"Subgroup": lambda row: row["group"] or "(all)"} if counting.by else {}),
            **{key.capitalize(): key for key in ("posts", "labelled", "positive")},
            **shares(percent),
            **({"More labels": "more_labels"} if counting.width else {}),
        }
        return [
            *self._charts("prevalence"),
            menu("Subgroups of", subgroups),
            folded_table(
                "Differences between subgroups, in points",
                differences,
                columns={"Of": subject, "Subgroup": "a", "Less": "b", **shares(points)},
                most=_COMMONEST,
                rest="--table differences",
            ),
            folded_table("The estimates, and the labels behind them", rows, columns=columns),
        ]

    def _frequencies(self) -> list[Block]:
        commonest = self._insights.rows("phrases", limit=_COMMONEST)
        columns = {**self._phrase_columns(), "Posts": self._posts_of_phrase, **self._authors}
        columns[self._share] = _percent_of("share")
        if commonest and "low" in commonest[0]:
            columns["95% interval"] = lambda row: interval(row["low"], row["high"], percent)
        by_theme = self._charts("phrases", half=len(self._of_kind("phrases")) > 1)
        return [
            *map(chart, self._of_kind("flow")),
            *self._charts("themes"),
            *_few_then_folded(by_theme, "theme"),
            folded_table(
                f"The {counted(len(commonest), 'commonest phrase')}", commonest, "", columns
            ),
        ]

    def _pairs(self) -> list[Block]:
        insights = self._insights

        def posts(row: Row) -> Link:
            a, b = (self._posts.phrase(row[side], row[f"theme_{side}"]) for side in "ab")
            return link(row["posts"], **{"phrase": a, "with": b})

        columns = {
            **self._phrase_columns("Phrase", "a", "theme_a"),
            **self._phrase_columns("With", "b", "theme_b", "Its theme"),
            "Posts": posts,
            **_MEASURES,
        }
        scopes: dict[str, str | None] = {"": None}
        if insights.themed:
            scopes = {" within a theme": "within", " across themes": "across"}
        commonest = [
            table(
                f"Commonest pairs{words}",
                insights.rows("pairs", scope=scope, limit=_ROWS + 1),
                _ABOUT_MEASURES,
                columns,
                most=_ROWS,
                rest="--table pairs",
            )
            for words, scope in scopes.items()
        ]
        strongest = table(
            "Strongest associations, each phrase once",
            insights.strongest_pairs(_ROWS + 1),
            f"{_ABOUT_MEASURES} {_ABOUT_P}",
            {**columns, **self._authors, "p": lambda row: p_cell(row["p"])},
            most=_ROWS,
            rest="--table associations",
        )
        return [*commonest, strongest]

    def _companions(self) -> Block:
        charted = [row["phrase"] for f in self._of_kind("phrases")[:_UNFOLDED] for row in f.rows]
        phrases = dict.fromkeys([*self._chosen, *self._insights.mentions.phrases[:_ROWS], *charted])
        return menu("What goes with", {phrase: self._companions_of(phrase) for phrase in phrases})

    def _companions_of(self, phrase: str) -> Block:
        def posts(row: Row) -> Link:
            other = self._posts.phrase(row["phrase"], row["theme"])
            return link(row["posts"], **{"phrase": phrase, "with": other})

        rows = self._insights.rows("companions", phrase=phrase, limit=_COMPANIONS + 1)
        columns = {**self._phrase_columns(), "Posts": posts, self._share: _percent_of("share")}
        caption, rest = f"Shares are of the posts with “{phrase}”.", "--table companions"
        return table("", rows, caption, {**columns, **_MEASURES}, most=_COMPANIONS, rest=rest)

    def _rare(self) -> list[Block]:
        insights, mentions = self._insights, self._insights.mentions
        is_rare = mentions.phrase_counts <= insights.counting.rare
        sizes = np.bincount(mentions.theme[is_rare])
        lists = []
        for number in np.flatnonzero(sizes).tolist():
            theme, size = mentions.themes[number], int(sizes[number])
            rows = insights.rows("rare", theme=theme or NO_THEME, limit=_RARE)
            links = [self._phrase_link(row["phrase"], theme) for row in rows]
            cut = f"These are {_RARE} of {size:,}; --table rare gives them all." * (size > _RARE)
            lists.append(chips(theme_name(theme) if insights.themed else "", links, cut))
        count = counted(int(np.count_nonzero(np.bincount(mentions.number[is_rare]))), "phrase")
        return [
            text(f"{count} in at most {counted(insights.counting.rare, 'post')}."),
            *_few_then_folded(lists, "theme"),
        ]

    def _trends(self) -> list[Block]:
        figures = self._of_kind("trend")
        if not figures:
            return []
        themes = [chart(f, self._counted_by, half=True) for f in figures if not f.subject["phrase"]]
        phrases = [chart(f, self._counted_by, half=True) for f in figures if f.subject["phrase"]]
        changes = self._insights.rows("changes", limit=_ROWS + 1)
        turn = changes[0]["turn"] if changes else ""
        columns = {
            **self._phrase_columns(),
            "Before": _percent_of("share_before"),
            "Since": _percent_of("share_since"),
            "G²": _MEASURES["G²"],
        }
        caption = f"{self._share}s of the posts before {turn}, and since."
        return [
            *_few_then_folded(themes, "theme"),
            side_by_side(*phrases),
            table(
                "Clearest changes", changes, caption, columns, most=_ROWS, rest="--table changes"
            ),
        ]

    def _posts_of_phrase(self, row: Row) -> Link:
        return link(row["posts"], phrase=self._posts.phrase(row["phrase"], row["theme"]))

    def _phrase_link(self, phrase: str, theme: str | None) -> Link:
        return link(phrase, phrase=self._posts.phrase(phrase, theme))

    def _phrase_columns(
        self,
        heading: str = "Phrase",
        key: str = "phrase",
        theme_key: str = "theme",
        theme_heading: str = "Theme",
    ) -> Columns:
        phrase: Columns = {heading: lambda row: self._phrase_link(row[key], row[theme_key])}
        theme: Columns = {theme_heading: lambda row: theme_name(row[theme_key])}
        return {**phrase, **theme} if self._insights.themed else phrase


def _few_then_folded(blocks: list[Block], noun: str) -> list[Block]:
    few, rest = blocks[:_UNFOLDED], blocks[_UNFOLDED:]
    return [side_by_side(*few), folded(counted(len(rest), f"more {noun}"), side_by_side(*rest))]


def _percent_of(key: str) -> Callable[[Row], str]:
    return lambda row: percent(row[key])
