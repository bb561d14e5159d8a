"""What is said after labelling, and wherever labels that began from suggestions are used."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from harness.runtime.progress import counted

if TYPE_CHECKING:
    from harness.data.post import Post
    from harness.review.first_gold.exporting import Exported

ON_SCORES = "these scores favour that system under any name, and others that answer like it"
ON_AGREEMENT = "they agree more than they would have without them"
ON_PREVALENCE = "the estimates may keep some of that system's bias"


def after_labelling(
    finished: Sequence["Post"], source: str, out: Path, schema: str | None, language: str | None
) -> str:
    """The gold holds no schema and no language, so the next commands have to be given them."""
    from harness.extraction.state import state_of

    if not finished:
        return "\nNo post was finished."
    state = state_of(Path(source))
    made_of = state.made_of if state else {}
    schema = schema or ("SCHEMA" if any(made_of.get("schema", {}).values()) else None)
    language = language or made_of.get("language", "en")
    gold, options = shlex.quote(str(out)), ""
    if schema:
        options += f" --schema {shlex.quote(schema)}"
    if language != "en":
        options += f" --language {language}"
    commands = [f"run --data {gold}{options} --baseline classic"]
    if any(len(post.annotations) > 1 for post in finished):
        commands.append(f"agree {gold}{options}")
    extraction = shlex.quote(source) if state else "EXTRACTION"
    commands.append(f"insights {extraction} --labelled {gold} --table prevalence")
    summary = f"\n{out} has {counted(len(finished), 'labelled post')} of {source}. To use them:"
    return "\n  harness ".join([summary, *commands])


def after_export(exported: "Exported") -> str:
    lines = [f"Wrote {counted(exported.posts, 'post')} to {exported.out}."]
    if exported.config:
        lines.append(
            f"In Label Studio, use {exported.config} as the labelling interface, and import the "
            "posts. Export as JSON: only the posts that someone submitted count as labelled."
        )
    else:
        lines.append(
            "In doccano, import them as JSONL into a sequence labelling project. A post counts as "
            "labelled once someone has removed the label UNFINISHED from its last line."
        )
    if exported.left_out:
        lines.append(
            f"Left out: {counted(exported.left_out, 'suggestion')} that the post does not have in "
            "those words, or only within another suggestion."
        )
    return "\n".join(lines)


def suggested_gold(posts: Sequence["Post"], effect: str) -> str | None:
    """Say which labels began from suggestions, if any did, and what `effect` that has."""
    from harness.data.silver import suggested_by

    if not (systems := suggested_by(posts)):
        return None
    count = sum(bool(suggested_by([post])) for post in posts)
    part = f" of {count:,} of the {len(posts):,} posts" if count < len(posts) else ""
    return (
        f"The gold{part} began from the suggestions of "
        f"{' and '.join(systems)}. People tend to keep what they are shown, so {effect}. "
        "`harness review --blind` shows no suggestions."
    )
