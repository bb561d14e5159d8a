"""The bundle of a corpus's insights. It names only short phrases that several posts share."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from harness import __version__
from harness.analysis.corpus.insights import Insights
from harness.analysis.rows import Table
from harness.data.silver import suggested_by
from harness.data.themes import theme_name
from harness.extraction.state import state_of
from harness.report.export import markdown_text
from harness.report.figures.corpus import basis, estimates, insights_figures, subject_name
from harness.report.numbers import fixed, percent, points
from harness.report.paper.bundle import Bundle
from harness.report.paper.prose import code, curation, document, file_name
from harness.report.paper.tables import (
    Column,
    PaperTable,
    bounds,
    count,
    flow_table,
    number,
    words,
)
from harness.report.public_names import without_paths
from harness.runtime.progress import counted, listed

_PHRASES, _PAIRS, _SEARCHED = 30, 20, 1000
_LEAST_POSTS, _MOST_WORDS, _MOST_CHARACTERS = 2, 5, 60
_SUBJECT = Column("Of", subject_name, numeric=False)


def insights_bundle(insights: Insights, phrase: str | None) -> Bundle:
    may_name = partial(_may_name, insights)
    figures = insights_figures(insights, phrase, may_name)
    prevalence = estimates(insights, "prevalence", phrase, may_name)
    differences = estimates(insights, "differences", phrase, may_name)
    tables = [
        _prevalence(insights, prevalence),
        _differences(insights, differences),
        *_counts(insights, may_name),
        flow_table(insights.flow),
    ]
    kinds = {table.name for table in tables if table.rows} | {f.kind for f in figures.values()}
    sections = {
        "Corpus": _corpus(insights),
        "Counting": _counting(insights, kinds),
        "Prevalence": _correction(insights, prevalence),
        "Software": [f"The counts were made with keyphrase-harness {__version__}."],
    }
    return Bundle("insights", tables, list(figures.values()), document(sections))


def _may_name(insights: Insights, phrase: str) -> bool:
    """A long phrase, or one from a single post, could lead back to its author."""
    if len(phrase.split()) > _MOST_WORDS or len(phrase) > _MOST_CHARACTERS:
        return False
    columns = insights.mentions.find(phrase)
    return bool(columns) and len(insights.mentions.posts_with(*columns)) >= _LEAST_POSTS


def _prevalence(insights: Insights, rows: Table) -> PaperTable:
    columns = [_SUBJECT, *[words("Subgroup", "group", "(all)")] * bool(insights.counting.by)]
    columns += [count("Posts", "posts"), number("Uncorrected", "extracted", percent)]
    caption = "Shares of posts. No labelled sample corrects them."
    if insights.sample:
        columns += [count("Labelled", "labelled"), number("Estimate", "estimate", percent)]
        columns.append(bounds(form=percent))
        caption = "Shares of posts, and their estimates as corrected by the labelled sample."
        caption += " The sample may not be random." * bool(insights.doubt)
    caption += " Shares are weighted." * insights.design.is_weighted
    return PaperTable("prevalence", caption, columns, rows)


def _differences(insights: Insights, rows: Table) -> PaperTable:
    columns = [_SUBJECT, words("Subgroup", "a"), words("Less", "b")]
    columns.append(number("Uncorrected", "extracted", points))
    if insights.sample:
        columns += [number("Estimate", "estimate", points), bounds(form=points)]
    caption = "Differences between subgroups, in percentage points."
    return PaperTable("differences", caption, columns, rows)


def _counts(insights: Insights, may_name: Callable[[str], bool]) -> Iterator[PaperTable]:
    design, noun = insights.design, insights.theme_noun
    theme = Column(noun.capitalize(), lambda row: theme_name(row["theme"]), numeric=False)
    shares = [count("Posts", "posts"), *[count("Authors", "authors")] * bool(design.authors)]
    shares += [number("Share", "share", percent), *[bounds(form=percent)] * (not design.is_simple)]
    if insights.themed:
        rows = [
            {k: v for k, v in row.items() if k != "commonest"} for row in insights.rows("themes")
        ]
        rows.sort(key=lambda row: (not row["theme"], -row["posts"]))
        caption = f"Posts by {noun}. {basis(insights)}"
        yield PaperTable("themes", caption, [theme, *shares], rows)

    def first(limit: int, rows: Table, *keys: str) -> Table:
        return list(islice((row for row in rows if all(may_name(row[k]) for k in keys)), limit))

    if not insights.classifies:
        columns = [words("Phrase", "phrase"), *[theme] * insights.themed, *shares]
        rows = first(_PHRASES, insights.rows("phrases", limit=_SEARCHED), "phrase")
        yield PaperTable("phrases", f"The commonest phrases. {basis(insights)}", columns, rows)
    columns = [words("Phrase", "a"), words("With", "b"), count("Posts", "posts")]
    columns += [number("Expected", "expected", partial(fixed, digits=1))]
    columns += [number("NPMI", "npmi", partial(fixed, digits=2))]
    columns += [number("G²", "g2", partial(fixed, digits=1))]
    caption = f"The commonest pairs. Expected is the count under independence. {basis(insights)}"
    rows = first(_PAIRS, insights.rows("pairs", limit=_SEARCHED), "a", "b")
    yield PaperTable("pairs", caption, columns, rows)


def _corpus(insights: Insights) -> Iterator[str]:
    source, design = Path(insights.source), insights.design
    yield from curation(insights.flow)
    where = f" of {file_name(insights.source)}" if source.exists() else ""
    answers = "labels" if insights.classifies else "keyphrases"
    yield f"We counted the {answers} in {counted(insights.posts, 'post')}{where}."
    if state := state_of(source):
        system = code(without_paths(state.made_of["system"]))
        yield f"They were extracted by {system}, and carry its errors."
        if not state.complete:
            yield "The extraction was incomplete."
    elif insights.extracted:
        yield "They were extracted by a system, and carry its errors."
    if insights.left_out:
        reasons = listed(f"{n:,} ({markdown_text(why)})" for why, n in insights.left_out.items())
        yield f"Other posts were not counted: {reasons}."
    if design.authors:
        yield f"The posts had {counted(design.authors, 'known author')}."


def _counting(insights: Insights, kinds: set[str]) -> Iterator[str]:
    counting, design, periods = insights.counting, insights.design, insights.periods
    yield "Every count is of posts, however often a post repeats itself."
    if not insights.classifies:
        stems = ", and inflections were joined by stemming" * (counting.match == "stem")
        aliases = " and replaces the schema's aliases" * bool(insights.mentions.schema.aliases)
        yield f"Phrases were put in a normal form that ignores case and spacing{aliases}{stems}."
        yield f"That left {counted(insights.mentions.distinct, 'distinct phrase')}."
        yield (
            f"Tables and figures leave out phrases of over {_MOST_WORDS} words or "
            f"{_MOST_CHARACTERS} characters, and those of a single post."
        )
    if counting.without:
        yield f"Mentions marked {' or '.join(map(code, counting.without))} were not counted."
    if design.is_weighted:
        yield "Shares use the posts' sampling weights; counts and associations do not."
    if not design.is_simple:
        causes = ["repeated authors"] * bool(design.authors) + ["weights"] * design.is_weighted
        yield (
            f"Intervals (Wilson, 1927) allow for {listed(causes)} through the effective sample "
            "size (Kish, 1965)."
        )
    if "pairs" in kinds:
        yield (
            f"A pair had to share {counted(counting.min_posts, 'post')}. Its association is given "
            "as normalised pointwise mutual information, NPMI (Bouma, 2009), and as the "
            "log-likelihood ratio G² (Dunning, 1993)."
        )
    if periods and "trend" in kinds:
        yield f"Trends are by {periods.kind}, from {periods.names[0]} to {periods.names[-1]}."
        if undated := insights.posts - int(periods.posts.sum()):
            yield f"They leave out {counted(undated, 'post')} with no date."


def _correction(insights: Insights, rows: Table) -> Iterator[str]:
    if not (insights.sample and any(row["estimate"] is not None for row in rows)):
        if insights.extracted:
            yield "No labelled sample corrected the shares."
        return
    yield (
        f"Shares were corrected with {counted(len(insights.sample.positions), 'labelled post')}, "
        "which we take to be a random sample, by prediction-powered inference (Angelopoulos et "
        "al., 2023). Their 95% intervals invert a power-divergence test (Cressie and Read, 1984), "
        "and take the labels as true. All other shares are uncorrected."
    )
    if systems := suggested_by(insights.sample.posts):
        names = listed(code(without_paths(system)) for system in systems)
        yield f"Labelling began from the suggestions of {names}, which may have swayed the labels."
    if (insights.sample.weights != insights.sample.weights[0]).any():
        yield "Each labelled post counted according to its sampling weight."
    if insights.design.authors:
        yield "The intervals were widened for the correlation between one author's posts."
    if insights.counting.by:
        yield (
            f"Each subgroup of {code(insights.counting.by)} was corrected by its own labelled "
            "posts. No interval is adjusted for the number of comparisons."
        )
    if insights.doubt:
        yield f"The sample may not be random: {markdown_text(insights.doubt)}."
