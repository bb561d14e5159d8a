"""Labels that another system wrote: an extraction, or a file of predictions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from harness.data.columns import Layout
from harness.data.copies import CopyIndex, Fingerprint
from harness.data.dataset import placed_posts
from harness.data.labels import YES_NO
from harness.data.post import Post
from harness.data.silver import labels_seen, text_hashes
from harness.runtime.errors import InputError
from harness.systems.base import Context
from harness.systems.generator.sources import FEWEST_POSTS, draw, unlabelled_posts, with_labels
from harness.systems.imported import Imported, read_predictions

_SAW_LABELS = ("trained_on", "shown_as_example")


def teacher_labels(name: str, path: Path, system: str, context: Context, size: int) -> list[Post]:
    """Up to `size` posts with the file's answers. None is a held-out post, or a copy of one."""
    held_out = context.held_out()
    index, seen = CopyIndex(held_out), labels_seen(path)
    for post in held_out if seen else ():
        if seen & text_hashes(post):
            raise _leak(str(path), post)
    _, first = next(iter(placed_posts(path, Layout().for_joining())[0]), (None, None))
    if first and first.content:
        answered = _extracted(path, system, index)
    else:
        answered = _predicted(path, system, context)
    # Only the drawn posts are compared, as an extraction may have millions of lines.
    drawn = draw(answered, size + len(held_out), context.seed)
    examples = [post for post in drawn if not index.has_copy(Fingerprint(post))][:size]
    if len(examples) < FEWEST_POSTS:
        answers = f"answers by {system}" if system else "answers"
        raise InputError(
            f"{name} has too few posts to learn from in {path}. It needs {answers} for posts that "
            "are neither scored nor in a test split: make them with `harness extract`."
        )
    return examples


def _extracted(path: Path, system: str, held_out: CopyIndex) -> Iterator[Post]:
    """An answer that failed or was cut short teaches nothing, but an empty one does."""
    for place, post in placed_posts(path, None)[0]:
        marks = post.metadata
        saw_labels = any(YES_NO.get(str(marks.get(mark)).lower()) for mark in _SAW_LABELS)
        if saw_labels and held_out.has_copy(Fingerprint(post)):
            raise _leak(f"{path}, {place}", post)
        is_whole = not marks.get("system") or marks.get("status") in (None, "ok")
        if post.keyphrases is not None and is_whole and system in ("", marks.get("system")):
            yield post


def _leak(where: str, post: Post) -> InputError:
    return InputError(
        f"{where}: the system that wrote this file had seen the labels of post {post.id!r}, which "
        "is now held out, and could pass them on. Put the posts that it learnt from in the "
        "`train` split."
    )


def _predicted(path: Path, system: str, context: Context) -> Iterator[Post]:
    """The file has only ids, so the texts are those of the posts with the same ids."""
    teacher = _chosen(read_predictions(path, Layout()), system, path)
    teacher.fit(replace(context, repeat=0))
    posts = [post for post in unlabelled_posts(context) if teacher.has_answer_for(post)]
    for post_id, count in Counter(post.id for post in posts).items():
        if count > 1:
            raise InputError(
                f"{path} has a prediction for {post_id!r}, but {count} posts have that id. Give "
                "each post its own id, or learn from the output of `harness extract`."
            )
    for post, prediction in zip(posts, teacher.predict(posts), strict=True):
        if prediction.status == "ok":
            yield with_labels(post, prediction.answer)


def _chosen(systems: Iterable[Imported], name: str, path: Path) -> Imported:
    by_name = {system.name: system for system in systems}
    if name in by_name or (not name and len(by_name) == 1):
        return by_name[name or next(iter(by_name))]
    raise InputError(
        f"Add the option `teacher`, with the name of a system in {path}: {', '.join(by_name)}."
    )
