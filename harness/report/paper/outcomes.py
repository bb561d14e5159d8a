"""The parts of a methods section that say which answers failed, and what the replies cost."""

from collections.abc import Iterator

from harness.data.prediction import all_answers
from harness.llm.pricing import total
from harness.report.export import money
from harness.report.paper.prose import bullets, code
from harness.report.run import Run
from harness.runtime.progress import counted, listed

_STATUSES = {
    "truncated": "cut off",
    "refused": "refused",
    "unparseable": "unparseable",
    "too_long": "not given because the post was too long",
}


def failures(run: Run) -> Iterator[str]:
    faults = {
        usage.system: [
            f"{n:,} {_STATUSES[status]}"
            for status, n in usage.statuses.items()
            if status in _STATUSES
        ]
        for usage in run.usage
    }
    if any(faults.values()):
        yield (
            "A faulty answer counted against its system: it was scored on whatever could be read "
            "from it. Over all draws, these answers were faulty:"
        )
        yield bullets(
            f"{code(name)}: {listed(counts)}." for name, counts in faults.items() if counts
        )
    else:
        yield "No answer was recorded as cut off, refused or unparseable."
    for usage in filter(lambda usage: usage.answered_by, run.usage):
        members = listed(f"{n:,} from {code(name)}" for name, n in usage.answered_by.items())
        yield f"The answers of {code(usage.system)} were {members}."
    lacking = [
        f"{usage.statuses['failed']:,} from {code(usage.system)}"
        for usage in run.usage
        if "failed" in usage.statuses
    ]
    if lacking:
        yield f"Some predictions never arrived, and were not scored as misses: {listed(lacking)}."
    if len(run.scored_posts) < len(run.posts):
        yield (
            f"Scores therefore cover the {len(run.scored_posts):,} of {len(run.posts):,} posts "
            "that every ranked system answered."
        )
    if run.set_apart_systems:
        names = listed(map(code, run.set_apart_systems))
        yield f"The ranking leaves out {names}, for having answered too few posts."


def cost(run: Run) -> Iterator[str]:
    """A reply that several systems or posts share was paid for once, so it is counted once."""
    calls = (call for answer in all_answers(run.predictions) for call in answer.calls)
    uses = [(call.key, call.reply) for call in calls if call.key and call.reply]
    replies = list(dict(uses).values())
    tokens = [total(r.input_tokens for r in replies), total(r.output_tokens for r in replies)]
    if replies:
        yield f"The models gave {counted(len(replies), 'reply', 'replies')}."
        if None not in tokens:
            yield f"They took {tokens[0]:,} input and {tokens[1]:,} output tokens."
    unknown = [usage.system for usage in run.usage if usage.cost_usd is None]
    if paid := sum(reply.cost_usd or 0 for reply in replies):
        which = "The replies of known price" if unknown else "The replies"
        yield f"{which} cost US{money(paid)}, paid in this run or earlier."
    if len(replies) < len(uses):
        yield "A system's own cost counts a shared reply each time that the system used it."
    if unknown:
        names = "any system" if len(unknown) == len(run.usage) else listed(map(code, unknown))
        yield f"The cost is not known for {names}."
    elif not paid:
        yield "The run recorded no cost."
    if fitting := sum(info.fitting_calls for info in run.manifest.systems.values()):
        yield f"Fitting the systems took {counted(fitting, 'call')}, which these totals leave out."
