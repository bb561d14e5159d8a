"""What a reader must know before quoting a corpus's shares."""

from collections.abc import Iterator

import numpy as np

from harness.analysis.corpus.drawing import sheet_columns
from harness.analysis.corpus.insights import Insights
from harness.analysis.corpus.sample import Sample
from harness.analysis.corpus.strata import SEEN, UNANSWERED, strata_of_posts
from harness.analysis.rows import Table
from harness.runtime.progress import counted

_FEW_POSITIVES, _NAMES_LISTED = 10, 6
_NOTABLE_SHARE = 0.005


def corpus_caveats(insights: Insights, rows: Table) -> Iterator[str]:
    """`rows` are those of the table `prevalence` that the reader is shown."""
    yield from _about_posts(insights)
    yield from _about_attributes(insights)
    if not insights.sample:
        errors = "carry the system's errors" if insights.extracted else "take the file as it is"
        yield (
            f"Every share is uncorrected: the counts {errors}. --draw sample.csv writes a random "
            "sample to label, and --labelled sample.csv then corrects the shares."
        )
    else:
        yield from _about_sample(insights, insights.sample)
        yield from _about_strata(insights, insights.sample)
        overall = [row for row in rows if not row.get("group")]
        if insights.sample.lacks_themes:  # A note has said why some themes have no estimate.
            overall = [row for row in overall if row["labelled"] or row.get("phrase")]
        yield from _about_rows(overall)
    if any(row.get("more_labels", 0) is None for row in rows):
        yield "Where `more labels` is empty, labelling every post would not give that width."


def _about_posts(insights: Insights) -> Iterator[str]:
    if insights.left_out:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in insights.left_out.items())
        covered = " The estimates cover posts with no answer too." if insights.sample else ""
        yield f"Posts not counted: {reasons}.{covered}"
    if insights.design.authors and (anonymous := insights.design.anonymous):
        posts = counted(anonymous, "post has", "posts have")
        yield f"{posts} no known author, and so no part in the counts of authors."
    if insights.design.is_weighted:
        yield "Shares are weighted by sampling_weight. Counts and associations are of these posts."
    if insights.periods and (undated := insights.posts - int(insights.periods.posts.sum())):
        yield f"Trends leave out {counted(undated, 'post')} with no date."
    if not insights.themed:
        yield "No phrase has a theme. A schema that lists phrases under themes gives them one."


def _about_attributes(insights: Insights) -> Iterator[str]:
    for name in insights.counting.without:
        values = insights.answers.values(name)
        unknown = f" Those that do not say, {values[None]:,}, are counted." if values[None] else ""
        yield f"Left out as {name!r}: {values[True]:,} of {values.total():,} mentions.{unknown}"
    for name in insights.unmarked_in_sample:
        yield (
            f"The labelled sample marks no phrase as {name!r}, so the estimates are of all that it "
            "labels. They leave such mentions out only if whoever labelled it did."
        )


def after_drawing(insights: Insights, size: int, out: str) -> str:
    if not size:
        return "Every interval is narrow enough already, so no sample was drawn."
    columns = sheet_columns(insights)
    steps = []
    if set(columns) - {"keyphrases"}:
        steps.append(f"write 1 or 0 under each {insights.theme_noun}")
    if "keyphrases" in columns:
        purpose = "to correct phrases too, " if steps and not insights.sample else ""
        steps.append(f"{purpose}list its keyphrases with semicolons, or write [] if it has none")
    again = " as a further --labelled" if insights.sample else " as --labelled"
    return (
        f"Wrote {counted(size, 'random post')} to {out}. For each post, from the top down, "
        f"{'; '.join(steps)}. Then pass the file{again}."
    )


def _about_sample(insights: Insights, sample: Sample) -> Iterator[str]:
    yield (
        f"Estimates and their 95% intervals are corrected by "
        f"{counted(len(sample.positions), 'labelled post')}. Every other share is uncorrected."
    )
    if insights.doubt:
        yield (
            f"The sample may not be random: {insights.doubt}. Do not trust the estimates unless "
            "that has nothing to do with what the posts say. --draw writes a random sample."
        )
    unused = {
        "with no label": sample.blank_rows,
        "not found in the corpus": sample.missing,
    }
    if reasons := [f"{count:,} {reason}" for reason, count in unused.items() if count]:
        yield f"Posts of {sample.source} not used: {', '.join(reasons)}."
    if sample.joined_by_text:
        posts = counted(sample.joined_by_text, "labelled post")
        yield f"The corpus has {posts} under another id, and so the text was used to join."
    themes = [theme for theme in insights.mentions.themes if theme]
    phrases = counted(len(sample.unthemed), "labelled phrase has", "labelled phrases have")
    if sample.lacks_themes and any(sample.has_theme(theme) is None for theme in themes):
        yield (
            f"{phrases} no theme, such as {sample.unthemed[0]!r}, so the keyphrases cannot correct "
            "a theme's share. Give each phrase a theme in the sample or in a schema, or add a "
            "column of 1 and 0 for each theme."
        )
    elif themes and sample.unthemed and not sample.columns:
        yield f"{phrases} no theme. Such a phrase counts towards none until a schema lists it."


def _about_strata(insights: Insights, sample: Sample) -> Iterator[str]:
    if seen := int(np.isin(sample.positions, insights.all_posts.seen).sum()):
        yield (
            f"The system trained on {seen:,} of the labelled posts, or was shown them as examples. "
            "Their labels count only for such posts, and correct nothing."
        )
    strata = strata_of_posts(insights)
    for stratum, kind in (UNANSWERED, "did not answer"), (SEEN, "trained on or was shown"):
        size = int((strata == stratum).sum())
        if size > _NOTABLE_SHARE * len(strata) and stratum not in strata[sample.positions]:
            yield (
                f"The sample says nothing of {counted(size, 'post')} that the system {kind}. "
                f"That widens each interval by {100 * size / len(strata):.1f} points."
            )


def _about_rows(rows: Table) -> Iterator[str]:
    def names(chosen: Table) -> str:
        listed = [row.get("phrase") or row["theme"] for row in chosen]
        rest = len(listed) - _NAMES_LISTED
        return ", ".join(listed[:_NAMES_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")

    if unlabelled := [row for row in rows if not row["labelled"]]:
        yield (
            f"The sample has no labels for {names(unlabelled)}. A theme needs its own column, and "
            "a phrase needs keyphrases, or [], in every labelled post."
        )
    if rare := [row for row in rows if row["labelled"] and row["positive"] < _FEW_POSITIVES]:
        yield (
            f"Fewer than {_FEW_POSITIVES} labelled posts have {names(rare)}. Quote the interval "
            "rather than the estimate."
        )
