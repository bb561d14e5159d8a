"""Keyphrases for a post that nobody labelled: from a phrase bank, its title, or related texts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import log2

from harness.systems.generator.phrase_bank import PhraseBank, Stems
from harness.text.candidates import Analysis

PRESENT, FROM_BANK, RETRIEVED, FROM_REPLIES = 5, 5, 3, 5
"""The most labels of each kind that a post is given."""
NEIGHBOURS = 20
_FEWEST_TEXTS = 2  # A phrase that the post lacks needs this many related texts to use it.


def present(post: Analysis, bank: PhraseBank) -> list[str]:
    """The post's best candidates, by their cosine with it and how early they come."""
    cosines = bank.phrase_cosines(post, [candidate.stems for candidate in post.candidates])
    scores = {
        candidate.text: cosine / log2(4 + candidate.positions[0])
        for candidate, cosine in zip(post.candidates, cosines, strict=True)
    }
    return _best(scores, PRESENT)


def from_bank(post: Analysis, bank: PhraseBank) -> list[str]:
    """Other posts' phrases whose words this post has, but not together (Shen et al., 2022)."""
    phrases = [phrase for phrase in bank.made_of_words_in(post) if not _has(post, phrase)]
    cosines = bank.phrase_cosines(post, phrases)
    return _best(dict(zip(map(bank.wording, phrases), cosines, strict=True)), FROM_BANK)


def retrieved(post: Analysis, bank: PhraseBank) -> list[str]:
    """Phrases that the post lacks, from the texts most like it. After Do et al. (2023)."""
    scores = _support(post, bank.nearest(post, NEIGHBOURS), bank)
    absent = {bank.wording(p): score for p, score in scores.items() if not _has(post, p)}
    return _best(absent, RETRIEVED)


def from_title(title: Analysis, body: Analysis, bank: PhraseBank) -> list[str]:
    """The title's phrases, filled up with the body's best (Kang and Shin, 2024)."""
    in_title = [candidate.text for candidate in title.candidates]
    others = [c for c in body.candidates if c.stems not in {t.stems for t in title.candidates}]
    in_body = present(body._replace(candidates=others), bank)
    return in_title and in_title + in_body[: max(0, PRESENT - len(in_title))]


def from_replies(post: Analysis, replies: Sequence[Analysis], bank: PhraseBank) -> list[str]:
    """The phrases in which replies speak of the post. After Boudin and Aizawa (2024)."""
    related = zip(replies, bank.text_cosines(post, replies), strict=True)
    scores = _support(post, related, bank)
    return _best({bank.wording(phrase): score for phrase, score in scores.items()}, FROM_REPLIES)


def _support(
    post: Analysis, related: Iterable[tuple[Analysis, float]], bank: PhraseBank
) -> dict[Stems, float]:
    """Score a phrase by its idf, times the summed cosines with the post of the texts using it."""
    cosines: dict[Stems, float] = defaultdict(float)
    texts = Counter[Stems]()
    for text, cosine in related:
        for candidate in text.candidates if cosine > 0 else ():
            cosines[candidate.stems] += cosine
            texts[candidate.stems] += 1
    return {
        phrase: cosine * bank.idf(phrase)
        for phrase, cosine in cosines.items()
        if texts[phrase] >= _FEWEST_TEXTS or _has(post, phrase)
    }


def _has(post: Analysis, phrase: Stems) -> bool:
    return phrase[0] in post.stems and f" {' '.join(phrase)} " in f" {' '.join(post.stems)} "


def _best(scores: Mapping[str, float], count: int) -> list[str]:
    """Scores are rounded, so that a tie goes to the earlier phrase on every machine."""
    return sorted(scores, key=lambda phrase: -round(scores[phrase], 9))[:count]
