"""Which verdict stands on each phrase of each post, and the gold that those verdicts give.

A judge's latest verdict replaces their earlier ones. Where judges differ, the verdict that most of
them gave stands, and after a tie none does. Models count only where no person has judged.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from harness.data.judgements.record import Judgement, text_hash
from harness.data.post import Keyphrase
from harness.data.themes import ThemeIndex
from harness.scoring.phrases import Phrases
from harness.scoring.themes import theme_key

_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")


class Subject(NamedTuple):
    """What a verdict is about within its post. Both parts are in their normal forms."""

    form: str
    theme: str | None = None


class Verdicts:
    """The judgements of a run's posts. A post is known by its position in `phrases`.

    Judgements of any other post are set aside.
    """

    def __init__(self, phrases: Phrases, judgements: Iterable[Judgement] = ()) -> None:
        self._phrases, self.normal = phrases, cache(phrases.normaliser.normal)
        self._post_numbers = {post.id.strip(): n for n, post in enumerate(phrases.posts)}
        self._any_has_theme = False
        self.of_other_posts: list[Judgement] = []
        self.of_other_texts: list[Judgement] = []
        """These judgements have the id of a post, but that id had another text when judged."""
        self._text_hash = cache(lambda post: text_hash(phrases.posts[post]))
        self._history: dict[int, dict[Subject, list[Judgement]]] = defaultdict(dict)
        self.standing: dict[int, dict[Subject, Judgement]] = {}
        """For each post that has been judged, the verdict that stands on each subject."""
        self.add(judgements)

    def add(self, judgements: Iterable[Judgement]) -> list[int]:
        """Take in later judgements, and return the posts that they are about."""
        posts = set()
        for judgement in judgements:
            if (post := self._post_with(judgement.id.strip())) is None:
                self.of_other_posts.append(judgement)
            elif judgement.text_hash and self._text_hash(post) not in (None, judgement.text_hash):
                self.of_other_texts.append(judgement)
            else:
                subject = Subject(self.normal(judgement.phrase), theme_key(judgement.theme))
                self._history[post].setdefault(subject, []).append(judgement)
                self._any_has_theme |= subject.theme is not None
                posts.add(post)
        for post in posts:
            self.standing[post] = {
                subject: verdict
                for subject in self._history[post]
                if (verdict := self._decide(self.opinions(post, subject)))
            }
        return sorted(posts)

    def subjects(self) -> Iterator[tuple[int, Subject]]:
        """Yield everything that has been judged, whether or not a verdict stands on it."""
        return ((post, subject) for post in self._history for subject in self._history[post])

    def opinions(self, post: int, subject: Subject) -> list[Judgement]:
        """Return each judge's latest verdict that has not been undone."""
        by_judge: dict[tuple[str, bool], list[Judgement]] = defaultdict(list)
        for judgement in self._history.get(post, {}).get(subject, ()):
            earlier = by_judge[judgement.judge, judgement.model]
            if judgement.verdict != "undo":
                earlier.append(judgement)
            elif earlier:
                earlier.pop()
        return [verdicts[-1] for verdicts in by_judge.values() if verdicts]

    def vote(self, opinion: Judgement) -> tuple[str, str]:
        """Two judges agree on a phrase if their votes are equal."""
        return opinion.verdict, self.normal(opinion.gold or "")

    def majority(self, opinions: Sequence[Judgement]) -> Judgement | None:
        if len(opinions) == 1:
            return opinions[0]
        votes = list(map(self.vote, opinions))
        leaders = Counter(votes).most_common(2)
        if not leaders or (len(leaders) > 1 and leaders[0][1] == leaders[1][1]):
            return None
        return opinions[votes.index(leaders[0][0])]

    def on(self, post: int, subject: Subject, *, typed: bool) -> Judgement | None:
        """Return the verdict that applies to a phrase, in an alignment that is `typed` or not.

        A verdict without a theme applies under every theme. A phrase that is right under some
        theme is also right where themes are not scored.
        """
        standing = self.standing.get(post, {})
        if not self._any_has_theme:
            return standing.get(Subject(subject.form) if subject.theme else subject)
        related = [subject, Subject(subject.form)]
        if not typed:
            related += [
                other
                for other, judgement in standing.items()
                if other.form == subject.form and judgement.verdict in ("correct", "same")
            ]
        verdicts = (standing[other] for other in related if other in standing)
        return min(verdicts, key=lambda judgement: judgement.model, default=None)

    def corrected_gold(self, post: int, *, by_span: bool = False) -> list[Keyphrase]:
        """Return a post's gold without the removed phrases, and with the correct ones.

        If it is scored `by_span`, a correct phrase adds those of its mentions that are not marked.
        """
        standing = self.standing.get(post, {})
        gold = [
            kept
            for phrase in self._phrases.posts[post].keyphrases or ()
            for kept in self._unless_removed(phrase, standing)
        ]
        for subject, judgement in standing.items():
            listed = (phrase for phrase in gold if not (by_span and phrase.end))
            if judgement.verdict == "correct" and not any(self._is(p, subject) for p in listed):
                gold.append(Keyphrase(judgement.phrase, judgement.theme))
        return gold

    def names_gold(self, post: int, judgement: Judgement) -> bool:
        """Whether the `gold` of a `same` verdict is in the post's corrected gold."""
        forms = (self.normal(phrase.text) for phrase in self.corrected_gold(post))
        return self.normal(judgement.gold or "") in forms

    def with_themes(self, phrase: Keyphrase) -> list[Keyphrase]:
        """Return a gold phrase once for each theme that the schema or other posts give it."""
        if phrase.theme:
            return [phrase]
        themes = self._themes.of(self.normal(phrase.text))
        return [replace(phrase, theme=theme) for theme in themes] or [phrase]

    def _post_with(self, post_id: str) -> int | None:
        """Find a post by its id. A spreadsheet's 7 or 7.0 finds 007, if no other post fits."""
        if post_id in self._post_numbers:
            return self._post_numbers[post_id]
        posts = self._posts_by_number.get(_as_number(post_id), [])
        return posts[0] if len(posts) == 1 else None

    @cached_property
    def _posts_by_number(self) -> dict[str, list[int]]:
        posts = defaultdict(list)
        for post_id, post in self._post_numbers.items():
            posts[_as_number(post_id)].append(post)
        return posts

    def _decide(self, opinions: list[Judgement]) -> Judgement | None:
        return self.majority([opinion for opinion in opinions if not opinion.model] or opinions)

    def _unless_removed(
        self, phrase: Keyphrase, standing: dict[Subject, Judgement]
    ) -> list[Keyphrase]:
        form = self.normal(phrase.text)
        removed = {
            subject.theme
            for subject, judgement in standing.items()
            if subject.form == form and judgement.verdict == "remove"
        }
        if not removed:
            return [phrase]
        if None in removed:
            return []
        return [
            replace(phrase, theme=theme)
            for theme in self._themes_of(phrase) or [None]
            if theme is None or theme_key(theme) not in removed
        ]

    def _is(self, phrase: Keyphrase, subject: Subject) -> bool:
        if self.normal(phrase.text) != subject.form:
            return False
        if subject.theme is None:
            return True
        themes = self._themes_of(phrase)
        return not themes or subject.theme in map(theme_key, themes)

    def _themes_of(self, phrase: Keyphrase) -> Sequence[str | None]:
        form = self.normal(phrase.text)
        is_new = (form, phrase.theme) not in self._marks
        if phrase.theme and is_new:
            return [phrase.theme]
        return self._themes.of_typed_gold(form, phrase.theme)

    @cached_property
    def _marks(self) -> set[tuple[str, str | None]]:
        return set(self._phrases.gold_marks())

    @cached_property
    def _themes(self) -> ThemeIndex:
        return ThemeIndex(self._phrases.schema, self._phrases.normaliser, self._marks)


def _as_number(post_id: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(post_id)
    return number[1] if number else post_id
