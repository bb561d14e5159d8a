"""What a run shows in a notebook."""

from harness.analysis.rows import Table
from harness.report.export import interval_cell, money
from harness.report.figures import scores
from harness.report.findings import metric_title
from harness.report.notebook.html import image, paragraphs, section, table
from harness.results.summary import Summary
from harness.runtime.progress import counted
from harness.scoring.leaderboard import ranked


def run_html(summary: Summary) -> str:
    """The verdict, the ranking as a figure and as a table, and what must be known to quote it."""
    systems, posts = counted(len(summary.systems), "system"), counted(summary.scored_posts, "post")
    title = f"{systems} on {posts}" + (f", saved in {summary.run}" if summary.run else "")
    costs = {usage.system: usage.cost_per_1000_posts for usage in summary.systems}
    rows: Table = [
        {
            "system": score.system,
            metric_title(summary.metric): score.value(),
            "95% interval": interval_cell(score.value("_low"), score.value("_high")),
            "precision": score.precision,
            "recall": score.recall,
            "per 1,000 posts": money(costs[score.system]),
        }
        for score in ranked(summary.scores)
    ]
    figure = image(scores.ranking(summary)) if rows else ""
    caveats = paragraphs([*summary.notes, summary.signature])
    return section(title, paragraphs(summary.verdict), figure, table(rows), caveats)
