"""A comparison of two runs in words and rows, and as a comment for a pull request."""

from harness.report.export import cell, fence_for, markdown_text, signed_cell, to_markdown
from harness.report.findings import metric_title
from harness.report.judged_notes import judged_percent
from harness.report.numbers import p_cell
from harness.results.comparison import Change, GateFailure, MovedPost, RunComparison
from harness.runtime.progress import counted
from harness.scoring.statistics import ALPHA

_MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536.
_MOST_DIFF_CHARACTERS = 8_000


def change_name(change: Change) -> str:
    return change.after if change.before == change.after else f"{change.before} → {change.after}"


def change_rows(comparison: RunComparison, *, judged: bool = False) -> list[dict[str, str]]:
    """The rows of `judged` changes also say how many of the errors were judged on each side."""
    metric = metric_title(comparison.metric)
    return [
        {
            "system": change_name(change),
            f"{metric} before": cell(getattr(change, f"{comparison.metric}_before")),
            f"{metric} after": cell(getattr(change, f"{comparison.metric}_after")),
            "change": signed_cell(change.difference),
            "95% interval": f"{signed_cell(change.low)} to {signed_cell(change.high)}",
            "p": p_cell(change.p),
            "verdict": _verdict(change),
        }
        | ({"errors judged": _judged_shares(change)} if judged else {})
        for change in (comparison.judged_changes if judged else comparison.changes)
    ]


def moved_rows(posts: list[MovedPost]) -> list[dict[str, object]]:
    header = ("post", "before", "after", "now found", "now missed", "now spurious")
    return [dict(zip(header, post.model_dump().values(), strict=True)) for post in posts]


def outcome(comparison: RunComparison) -> list[str]:
    """A sentence for each failure; or if there is none, one that says what was checked."""
    if comparison.failures:
        return [_failure(failure, comparison) for failure in comparison.failures]
    checks = ["no compared system is significantly worse"]
    if comparison.max_drop is not None:
        metric = metric_title(comparison.metric)
        checks = [f"no system's {metric} dropped by more than {comparison.max_drop:g}"]
    if comparison.min_f1 is not None:
        checks.append(f"no system's F1 is below {comparison.min_f1:g}")
    return [f"Passed: {', and '.join(checks)}."]


def comment(comparison: RunComparison, limit: int) -> str:
    """Markdown with the outcome, the scores, and up to `limit` posts that moved each way."""
    parts = [
        f"### Comparison of two runs: {'passed' if comparison.passed else 'failed'}\n",
        "".join(f"- {markdown_text(line)}\n" for line in outcome(comparison)),
        to_markdown(list(change_rows(comparison))),
    ]
    if judged := change_rows(comparison, judged=True):
        parts += ["Under the judgements:\n", to_markdown(list(judged))]
    if comparison.unpaired:
        parts.append(markdown_text(unpaired(comparison)) + "\n")
    for change in sorted(comparison.changes, key=lambda change: change.difference or 0):
        details = _details(change, limit)
        if sum(map(len, parts)) + len(details) > _MOST_CHARACTERS:
            parts.append("The details of the other systems are left out, for length.\n")
            break
        parts.append(details)
    return "\n".join([*filter(None, parts), markdown_text(comparison.signature) + "\n"])


def unpaired(comparison: RunComparison) -> str:
    return f"Not paired, so not compared: {', '.join(comparison.unpaired)}."


def _details(change: Change, limit: int) -> str:
    parts = []
    if diff := "\n".join(change.diff.splitlines()[2:]):
        if len(diff) > _MOST_DIFF_CHARACTERS:
            diff = diff[:_MOST_DIFF_CHARACTERS] + "\n(The rest is left out.)"
        fence = fence_for(diff, 3)
        parts.append(f"{fence}diff\n{diff}\n{fence}\n")
    for verb, posts in (("Regressed", change.regressed), ("Improved", change.improved)):
        if posts[:limit]:
            table = to_markdown(moved_rows(posts[:limit]))
            parts.append(f"{verb} on {counted(len(posts), 'post')}:\n\n{table}")
    if not parts:
        return ""
    title = f"#### {markdown_text(change_name(change))}\n"
    return "\n".join([title, "<details><summary>What changed</summary>\n", *parts, "</details>\n"])


def _failure(failure: GateFailure, comparison: RunComparison) -> str:
    start, value = f"Failed: {failure.system}", failure.value
    if failure.gate == "missing":
        return f"{start} is not in the second run. If it was renamed, pass --pair OLD NEW."
    metric = "F1" if failure.gate == "min_f1" else metric_title(comparison.metric)
    if value is None:
        return f"{start} has no defined {metric} to check."
    if failure.gate == "min_f1":
        return f"{start} has an F1 of {value:.4f}, which is below {comparison.min_f1:g}."
    if failure.gate == "max_drop":
        return f"{start} dropped by {value:.4f} in {metric}, more than {comparison.max_drop:g}."
    return f"{start} dropped by {value:.4f} in {metric}, which is significant (p < {ALPHA})."


def _verdict(change: Change) -> str:
    """This is the verdict of the test, whatever the gates say."""
    if change.p >= ALPHA or not change.difference:
        return "no clear change"
    return "WORSE" if change.difference < 0 else "better"


def _judged_shares(change: Change) -> str:
    shares = (getattr(change, f"judged_share_{side}") for side in ("before", "after"))
    return " → ".join(map(judged_percent, shares))
