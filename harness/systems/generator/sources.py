"""Each source of labels: which posts it takes, and those posts with the labels that it gives."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2s
from heapq import nsmallest
from itertools import chain

from harness.data.dataset import placed_posts
from harness.data.post import Post
from harness.runtime.errors import InputError
from harness.runtime.progress import tracked
from harness.systems.base import Context
from harness.systems.baselines.noun_phrases import tidied
from harness.systems.baselines.threads import LINK_FIELDS, Threads
from harness.systems.generator import pseudo_labels
from harness.systems.generator.phrase_bank import PhraseBank
from harness.text.candidates import Analysis

_CORPUS_POSTS = 10_000
FEWEST_POSTS = 2  # one to train on, and one to choose the epoch


@dataclass(frozen=True)
class PseudoLabeller:
    """Labels up to `size` posts. It reads texts, titles and links, and never anyone's labels."""

    name: str
    context: Context
    size: int
    corpus_file: str = ""
    """Where absent phrases come from, if not from the same posts."""

    def bank(self) -> list[Post]:
        return self._present_and(pseudo_labels.from_bank)

    def retrieval(self) -> list[Post]:
        return self._present_and(pseudo_labels.retrieved)

    def titles(self) -> list[Post]:
        """The model is trained on the text without its title, which it thus learns to supply."""
        lacking = "posts that have both a title and a text"
        posts = self._drawn(post for post in self._posts if post.title and post.text)
        titles = self._analysed(post.title for post in posts)
        bodies = self._analysed(post.text for post in posts)
        bank = self._bank_of(bodies, lacking)
        labels = (pseudo_labels.from_title(t, b, bank) for t, b in zip(titles, bodies, strict=True))
        untitled = [post.model_copy(update={"title": ""}) for post in posts]
        return self._labelled(untitled, labels, lacking)

    def replies(self) -> list[Post]:
        lacking = f"posts whose replies name them, in one of the fields {', '.join(LINK_FIELDS)}"
        threads = Threads(self._posts)
        posts = self._drawn(filter(threads.replies_to, self._posts))
        texts = self._analysed(post.content for post in posts)
        replies = [self._analysed(threads.replies_to(post)) for post in posts]
        bank = self._bank_of([*texts, *chain.from_iterable(replies)], lacking)
        labels = (
            pseudo_labels.from_replies(text, its_replies, bank)
            for text, its_replies in zip(texts, replies, strict=True)
        )
        return self._labelled(posts, labels, lacking)

    @property
    def _posts(self) -> Collection[Post]:
        return unlabelled_posts(self.context)

    def _present_and(self, absent: Callable[[Analysis, PhraseBank], list[str]]) -> list[Post]:
        lacking = "posts with noun phrases"
        posts = self._drawn(self._posts)
        texts = self._analysed(post.content for post in posts)
        bank = source = self._bank_of(texts, lacking)
        if self.corpus_file:
            others = (post for _, post in placed_posts(self.corpus_file, None)[0])
            drawn = draw(others, _CORPUS_POSTS, self.context.seed)
            analyses = self._analysed(post.content for post in drawn)
            source = self._bank_of(analyses, f"{lacking} in {self.corpus_file}")
        labels = (pseudo_labels.present(text, bank) + absent(text, source) for text in texts)
        return self._labelled(posts, labels, lacking)

    def _drawn(self, posts: Iterable[Post]) -> list[Post]:
        held_out = {post.content for post in self.context.held_out()}
        return draw(posts, self.size, self.context.seed, last=held_out)

    def _analysed(self, texts: Iterable[str]) -> list[Analysis]:
        return [tidied(text, self.context.language) for text in self.context.analyse(texts)]

    def _bank_of(self, texts: Sequence[Analysis], lacking: str) -> PhraseBank:
        if not any(text.candidates for text in texts):
            raise self._too_few(lacking)
        return PhraseBank(texts)

    def _labelled(self, posts: list[Post], labels: Iterable[list[str]], lacking: str) -> list[Post]:
        pairs = zip(posts, tracked(labels, f"{self.name}, labelling", len(posts)), strict=True)
        examples = [with_labels(post, phrases) for post, phrases in pairs if phrases]
        if len(examples) < FEWEST_POSTS:
            raise self._too_few(lacking)
        return examples

    def _too_few(self, lacking: str) -> InputError:
        return InputError(
            f"{self.name} has too few posts to learn from. It needs {lacking}. Add some, which "
            "need no labels, or choose another source of `labels`."
        )


def unlabelled_posts(context: Context) -> Collection[Post]:
    """An extraction takes its experiment's posts, if any, to get the model that was scored."""
    return context.experiment_posts or context.corpus


def draw(posts: Iterable[Post], size: int, seed: int, last: Collection[str] = ()) -> list[Post]:
    """A seeded sample of a stream. A post whose content is in `last` is taken only to fill it up.

    The sample does not depend on the order of the posts, so sorting a file retrains nothing.
    """

    def place(post: Post) -> tuple[bool, bytes]:
        content = post.content
        return content in last, blake2s(f"{seed} {content}".encode(errors="replace")).digest()

    return nsmallest(size, posts, key=place)


def with_labels(post: Post, phrases: Iterable[str]) -> Post:
    return Post.model_validate(
        {"id": post.id, "title": post.title, "text": post.text, "keyphrases": list(phrases)}
    )
