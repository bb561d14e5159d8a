"""Sentences about a run's scores: the verdict, the caveats and what each cause means."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

from harness.analysis.causes import Cause
from harness.data.attributes import value_of
from harness.data.silver import extracted_by
from harness.llm.request import AMPLE_CAP
from harness.report.judged_notes import judged_caveats
from harness.report.labelling_notes import ON_SCORES, suggested_gold
from harness.report.numbers import roughly
from harness.results.results import Results
from harness.results.summary import Summary
from harness.results.usage import Usage
from harness.runtime.progress import counted, listed
from harness.scoring.leaderboard import Comparison, Score, against_best, ranked
from harness.scoring.statistics import ALPHA, DETECTABLE
from harness.scoring.themes import UNTHEMED
from harness.systems.undefined_attributes import undefined_in, undefined_note

_MOST_NAMES, _MOST_LETTERS = 3, 80
SYNTHETIC = "synthetic, model-labelled"
MEANINGS = {
    Cause.WRONG_THEME: "A gold phrase, but not under its theme",
    Cause.WRONG_MENTION: "A gold phrase, at a place where the gold does not mark it",
    Cause.NEAR_DUPLICATE: "An inflection or misspelling of a gold phrase, or of a higher rank",
    Cause.TOO_BROAD: "A gold phrase with words added",
    Cause.TOO_NARROW: "Part of a gold phrase",
    Cause.SHIFTED: "Part of a gold span, with words from outside it",
    Cause.SYNONYM: "Close in meaning to a gold phrase",
    Cause.COPIED: "A label of the prompt's examples that is not in the post",
    Cause.NOT_IN_POST: "Not in the post",
    Cause.NOT_KEY: "In the post, but not key",
    Cause.OTHER_THEME: "Predicted, but not under this theme",
    Cause.VARIANT: "Predicted, but as a near-duplicate or a synonym",
    Cause.BOUNDARY: "Predicted with words added or left out",
    Cause.OTHER_MENTION: "Predicted, but only at another place in the post",
    Cause.FAILED_REPLY: "The reply was cut off, refused or unparseable, or the post too long",
    Cause.ABSENT: "Not in the post",
    Cause.PASSED_OVER: "In the post, and passed over",
    Cause.WRONG_LABEL: "A label that the post does not have",
    Cause.MISSED_LABEL: "A label that was not given",
}


def metric_title(name: str) -> str:
    return name if name.isalpha() else name.upper()


def over_draws(summary: Summary) -> str:
    """Give the sentence that ends the caption of any counts, if a system has several draws."""
    return " Counts add up all draws." if summary.most_draws > 1 else ""


def verdict(
    scores: Sequence[Score], comparisons: Sequence[Comparison], *, some_dropped: bool = False
) -> list[str]:
    rivals = against_best(scores, comparisons)
    if not rivals:
        return []
    best = ranked(scores)[0].system
    ahead = [name for name, comparison in rivals.items() if comparison.p < ALPHA]
    draws = max(score.draws for score in scores)
    scope = "" if scores[0].metric == "f1" else f" in {metric_title(scores[0].metric)}"
    scope += f" over the {draws} draws that were made" if draws > 1 else ""
    if tied := [name for name in rivals if name not in ahead]:
        is_everyone = len(tied) == len(rivals) > 2
        others = "any other system" if is_everyone else _named_or_counted(tied, len(rivals))
        among = f"Of the {len(rivals) + 1} systems that finished the race, " if some_dropped else ""
        lines = [f"{among}{best} scores highest{scope}, but cannot be told from {others}."]
    else:
        others = next(iter(rivals)) if len(rivals) == 1 else "every other system"
        lines = [f"{best} is ahead of {others}{scope} (p < {ALPHA})."]
    if draws > 1 and ahead:
        lines.append(_for_any_draw({name: rivals[name] for name in ahead}, len(rivals)))
    if needed := next(iter(rivals.values())).posts_needed:
        lines.append(
            f"Detecting a {DETECTABLE} difference between the top two with 80% power takes about "
            f"{counted(roughly(needed), 'post')}."
        )
    return lines


def _for_any_draw(beaten: dict[str, Comparison], rivals: int) -> str:
    """Say whether the lead holds for any draw. With many rivals, they are counted, not named."""
    describe = _named_or_counted if rivals <= _MOST_NAMES else _counted_rivals
    if unsure := [name for name, pair in beaten.items() if (pair.p_any_draw or 0) >= ALPHA]:
        return (
            f"For any draw, these few cannot show that it is ahead of {describe(unsure, rivals)}. "
            "More --repeats could."
        )
    return f"For any draw, it is also ahead of {describe(list(beaten), rivals)} (p < {ALPHA})."


def _named_or_counted(names: Sequence[str], rivals: int) -> str:
    """A verdict names a few systems, and counts any more. The ranking shows which they are."""
    return listed(names) if _are_few(names) else _counted_rivals(names, rivals)


def _counted_rivals(names: Sequence[str], rivals: int) -> str:
    share = "all" if len(names) == rivals else f"{len(names)} of the"
    return f"{share} {rivals} other systems"


def _are_few(names: Sequence[str]) -> bool:
    is_short = len(names) <= _MOST_NAMES and sum(map(len, names)) <= _MOST_LETTERS
    return is_short or len(names) == 1


def _about_each(remarks: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Put each remark after its system's name. A remark about many systems is made once."""
    systems: dict[str, list[str]] = {}
    for system, remark in remarks:
        systems.setdefault(remark, []).append(system)
    for remark, names in systems.items():
        if len(names) <= _MOST_NAMES:
            yield from (f"{name} {remark}" for name in names)
        else:
            yield f"{names[0]}, like {len(names) - 1} other systems, {remark}"


def caveats(results: Results) -> Iterator[str]:
    """Say what a reader must know before quoting the scores."""
    usages, systems = results.usage, results.manifest.systems
    scored, set_apart = results.scored_posts, results.set_apart_systems
    if any(post.metadata.get("source") == SYNTHETIC for post in scored):
        yield "These posts are synthetic and model-labelled: they prove nothing about models."
    if extractors := extracted_by(scored):
        yield (
            f"The gold is the output of {listed(extractors)}. These scores measure agreement with "
            "it, and not accuracy."
        )
    if caveat := suggested_gold(scored, ON_SCORES):
        yield caveat
    if scored and not any(post.content for post in scored):
        yield "The posts have no text. The scores hold, but causes that look in the text do not."
    if scored:
        yield from _gold_caveats(results)
    if results.judged:
        yield from judged_caveats(results.judged)
    failing = [usage for usage in usages if "failed" in usage.statuses]
    yield from _about_each((usage.system, _lack(usage)) for usage in failing)
    if set_apart:
        names = listed(set_apart) if _are_few(set_apart) else counted(len(set_apart), "system")
        yield f"Left out of the ranking for having answered too few posts: {names}."
    if failing:
        yield (
            f"The run is incomplete: scores cover the {len(scored):,} of {usages[0].posts:,} posts "
            "that every scored system has. Run it again to fill the gaps."
        )
    for usage in filter(lambda usage: usage.answered_by, usages):
        answers = ", ".join(f"{name} {count:,}" for name, count in usage.answered_by.items())
        yield f"The answers of {usage.system} came from: {answers}."
    served: dict[str, set[str]] = {}
    for usage in usages:
        for model, served_as in usage.served.items():
            served.setdefault(model, set()).update(served_as)
    yield from _about_each((u.system, change) for u in usages for change in _changes(u))
    for model, versions in served.items():
        if len(versions) > 1:
            names = listed(sorted(versions))
            yield f"{model} answered as {len(versions)} different versions: {names}."
    if any(usage.draws == 1 and systems[usage.system].shows_random_examples for usage in usages):
        yield "Few-shot scores hold for one draw of examples; --repeats 5 measures the spread."
    for name, draws in results.predictions.items():
        if undefined := undefined_in(chain.from_iterable(draws), results.task.schema):
            yield undefined_note(name, undefined)
    for name, info in systems.items():
        if info.fitting_calls:
            yield f"Fitting {name} took {counted(info.fitting_calls, 'more call')}."


def _lack(usage: Usage) -> str:
    reason = max(usage.errors, key=usage.errors.__getitem__, default="they are not in its file")
    return f"lacks {counted(usage.statuses['failed'], 'prediction')}: {reason}."


def _changes(usage: Usage) -> Iterator[str]:
    if rejected := usage.changed.keys() - {"max_tokens" if _asked_again(usage) else ""}:
        yield f"ran with {ran_with(usage, rejected)}: the model rejected what was asked."
    if _asked_again(usage):
        yield (
            f"was asked again, with a cap of {AMPLE_CAP:,} tokens, wherever the model was still "
            "thinking at the default cap. Set `max_tokens` to pay only once."
        )


def _gold_caveats(results: Results) -> Iterator[str]:
    """Say where the gold lacks attributes, themes or places, in a run that scores those."""
    for name in results.task.schema.attributes if not results.task.labels else ():
        gold = (phrase for post in results.scored_posts for phrase in post.keyphrases or ())
        if all(value_of(name, phrase.attributes) is None for phrase in gold):
            yield f"No gold phrase says yes or no to the attribute {name!r}, so it is not scored."
    if results.scoring.typed and (count := int((results.primary.gold.theme == UNTHEMED).sum())):
        yield f"Any theme is accepted for the {counted(count, 'gold phrase')} with no theme."
    if spans := next((alignment for alignment in results.alignments if alignment.by_span), None):
        unmarked = sum(
            p.start is None for post in results.scored_posts for p in post.keyphrases or ()
        )
        if unmarked:
            lacking = counted(unmarked, "gold phrase")
            yield f"Every mention is taken as a gold span for the {lacking} with no offsets."
        if absent := int((~spans.gold.placed).sum()):
            yield (
                f"No span can match the {counted(absent, 'gold phrase')} that the posts do not "
                "have as written, so recall at `span` cannot reach 1."
            )


def _asked_again(usage: Usage) -> bool:
    return usage.changed.get("max_tokens") == AMPLE_CAP


def ran_with(usage: Usage, only: Collection[str] = ()) -> str:
    names = {"response_format": "JSON schema", "cache_control": "prompt caching"}
    return ", ".join(
        f"no {names.get(name, name)}" if value is None else f"{name} {value}"
        for name, value in usage.changed.items()
        if name in (only or usage.changed)
    )
