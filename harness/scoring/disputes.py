"""What a post's annotators disagree about, phrase by phrase."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from harness.data.post import Keyphrase, Post
from harness.text.normal import Normaliser

Standing = Literal["agreed", "theme", "place", "phrase"]
"""What annotators dispute about a phrase: nothing, its theme, its place, or the phrase itself."""


class JudgedPhrase(NamedTuple):
    phrase: Keyphrase
    form: str
    standing: Standing
    annotators: int
    """This many of the post's annotators have the phrase, under any theme."""


def disputes(post: Post, normaliser: Normaliser) -> dict[str, list[JudgedPhrase]]:
    """Give each annotator's phrases their standings. They match as for the Jaccard index."""
    forms = {
        name: [normaliser.normal(phrase.text) for phrase in phrases]
        for name, phrases in post.annotations.items()
    }
    by_form: dict[str, dict[str, list[Keyphrase]]] = defaultdict(lambda: defaultdict(list))
    for name, phrases in post.annotations.items():
        for phrase, form in zip(phrases, forms[name], strict=True):
            by_form[form][name].append(phrase)

    def judged(phrase: Keyphrase, form: str) -> JudgedPhrase:
        equal = by_form[form].values()
        standing = _standing(phrase, equal) if len(equal) == len(forms) else "phrase"
        return JudgedPhrase(phrase, form, standing, len(equal))

    return {name: list(map(judged, post.annotations[name], forms[name])) for name in forms}


def _standing(phrase: Keyphrase, equal: Iterable[list[Keyphrase]]) -> Standing:
    """Give the standing of a phrase that all annotators have. `equal` has each one's marks."""
    themes = [{p.theme for p in marks if _share_a_place(p, phrase)} for marks in equal]
    if not all(themes):
        return "place"
    return "agreed" if all(phrase.theme in used for used in themes) else "theme"


def _share_a_place(a: Keyphrase, b: Keyphrase) -> bool:
    """A phrase with no offsets stands for all its mentions."""
    if a.start is None or a.end is None or b.start is None or b.end is None:
        return True
    return a.start < b.end and b.start < a.end
