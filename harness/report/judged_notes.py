"""What a reader must know before quoting judged scores."""

from collections.abc import Iterator
from itertools import chain

from harness.data.judgements.record import Judgement
from harness.results.judged import JudgedResults
from harness.runtime.progress import counted


def judged_caveats(judged: JudgedResults) -> Iterator[str]:
    verdicts, posts = judged.verdicts, judged.primary.phrases.posts
    standing = [
        (post, j) for post, by_subject in verdicts.standing.items() for j in by_subject.values()
    ]
    if ignored := verdicts.of_other_posts:
        yield (
            f"Not applied, as this run does not score their posts: "
            f"{counted(len(ignored), 'judgement')}, such as {_example(ignored[0])}."
        )
    if misplaced := verdicts.of_other_texts:
        yield (
            f"Not applied, as the post with that id had another text when it was judged: "
            f"{counted(len(misplaced), 'judgement')}, such as {_example(misplaced[0])}."
        )
    if strays := _on_unknown_phrases(judged, standing):
        yield (
            f"Check the id and the spelling of {counted(len(strays), 'judgement')}, such as "
            f"{_example(strays[0])}: the phrase is not in that post, its gold or its answers."
        )
    if unnamed := [j for post, j in standing if j.gold and not verdicts.names_gold(post, j)]:
        yield (
            f"Not a hit, as `gold` is not a gold phrase of the post: "
            f"{counted(len(unnamed), '`same` verdict')}, such as {_example(unnamed[0])}."
        )
    on_gold = [
        judgement
        for post, judgement in standing
        if judgement.verdict == "wrong"
        and not (judgement.theme or judged.primary.plain.by_span)
        and verdicts.normal(judgement.phrase) in map(verdicts.normal, posts[post].gold)
    ]
    if on_gold:
        yield (
            f"`wrong` leaves a gold phrase in the gold, and `remove` takes it out. It was given to "
            f"{counted(len(on_gold), 'gold phrase')}, such as {_example(on_gold[0])}."
        )
    if ties := sum(
        bool(verdicts.opinions(post, subject)) and subject not in verdicts.standing[post]
        for post, subject in verdicts.subjects()
    ):
        yield f"Left unjudged, as the judges are evenly divided: {counted(ties, 'case')}."
    if by_models := [judgement.by for _, judgement in standing if judgement.model]:
        yield (
            f"The judged scores rest on {counted(len(standing), 'verdict')}, of which "
            f"{len(by_models):,} are model-labelled ({', '.join(sorted(set(by_models)))})."
        )
    if not judged.is_judged[judged.pool.spurious_case].all():
        yield (
            "A phrase that has not been judged still counts against its system, so judged scores "
            "favour the systems that have a larger share of their errors judged."
        )


def judged_percent(share: float) -> str:
    """Write the share of errors that are judged. It is 100% only if none is left to judge."""
    return f"{share if share == 1 else min(share, 0.99):.0%}"


def _on_unknown_phrases(
    judged: JudgedResults, standing: list[tuple[int, Judgement]]
) -> list[Judgement]:
    """Find the verdicts whose phrase is foreign to their post, and so may have a wrong id.

    Only hand-written verdicts are checked, since the others carry a hash of the post's text.
    """
    phrases, normal = judged.primary.phrases, judged.verdicts.normal

    def is_known(post: int, phrase: str) -> bool:
        answers = phrases.answers[post :: len(phrases.posts)]
        predicted = (text for answer in answers for text in answer.keyphrases)
        is_listed = normal(phrase) in map(normal, chain(phrases.posts[post].gold, predicted))
        return is_listed or phrase.casefold() in phrases.posts[post].content.casefold()

    on_gold = ((post, j) for post, j in standing if j.verdict in ("correct", "remove"))
    return [j for post, j in on_gold if not (j.text_hash or is_known(post, j.phrase))]


def _example(judgement: Judgement) -> str:
    """Point to a judgement without its phrase, as reports with no text carry these notes too."""
    return f"one on the post {judgement.id!r}"
