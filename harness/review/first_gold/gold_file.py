"""The labelled file that people write, one finished post at a time."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import from_json

from harness.data.annotator_votes import merge_annotations
from harness.data.post import Keyphrase, Post
from harness.data.silver import SUGGESTED_BY, suggested_by
from harness.review.first_gold.suggestions import PostToLabel
from harness.runtime.errors import InputError
from harness.runtime.files import json_line
from harness.runtime.locks import locked_beside
from harness.runtime.paths import replacing


class GoldFile:
    """The file has a line for each post that someone has finished, with each person's phrases.

    Every change takes a lock, reads what others have saved, and replaces the file whole. So two
    processes lose none of each other's work, and a kill leaves either the old file or the new one.
    """

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".jsonl", ".ndjson") or path.is_dir():
            raise InputError("The labels go in a JSON Lines file: name one, such as gold.jsonl.")
        self.path = path
        self._parsed: dict[bytes, Post] = {}

    def posts(self) -> dict[str, Post]:
        """The finished posts by id, as they are on disk now."""
        return {post.id: post for post in self._read().values()}

    def check_belongs_to(self, posts: Iterable[Post], source: str) -> None:
        """Refuse a post whose id has another text here, as when two files number their rows."""
        finished = self.posts()
        for post in posts:
            if finished.get(post.id, post).content != post.content:
                raise InputError(
                    f"The post {post.id!r} has one text in {source} and another in {self.path}. "
                    "Choose another --out."
                )

    def finish(self, offered: PostToLabel, phrases: Sequence[Keyphrase], by: str) -> None:
        """Save one person's phrases for a post, in place of any that they saved before."""
        with self._changing() as posts:
            post = posts.get(offered.post.id, offered.post)
            if offered.system:
                systems = sorted({*suggested_by([post]), offered.system})
                metadata = post.metadata | {SUGGESTED_BY: systems}
                post = post.model_copy(update={"metadata": metadata})
            posts[post.id] = _labelled(post, post.annotations | {by: tuple(phrases)})

    def reopen(self, post_id: str, by: str) -> None:
        """Take back one person's phrases. A post that nobody has finished leaves the file."""
        with self._changing() as posts:
            if not (post := posts.get(post_id)):
                return
            if others := {name: said for name, said in post.annotations.items() if name != by}:
                posts[post_id] = _labelled(post, others)
            else:
                del posts[post_id]

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Post]]:
        with locked_beside(self.path):
            posts = self.posts()
            yield posts
            unchanged = {id(post): line for line, post in self._parsed.items()}
            with replacing(self.path.resolve(), durable=True) as draft, draft.open("wb") as file:
                if self.path.exists():  # The user may have made it private.
                    shutil.copymode(self.path, draft)
                for post in posts.values():
                    file.write(unchanged.get(id(post)) or json_line(post.record()))

    def _read(self) -> dict[bytes, Post]:
        """Only the lines that are new since the last reading are parsed."""
        content = self.path.read_bytes() if self.path.exists() else b""
        parsed, ids = {}, set()
        for number, line in enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
            if line.strip():
                line += b"\n"
                post = parsed[line] = self._parsed.get(line) or self._parse(line, number)
                if post.id in ids:
                    raise InputError(f"{self.path}, line {number} repeats the id {post.id!r}.")
                ids.add(post.id)
        self._parsed = parsed
        return parsed

    def _parse(self, line: bytes, number: int) -> Post:
        try:
            post = Post.from_record(from_json(line))
        except (ValueError, TypeError, AttributeError):
            post = None
        if not (post and post.annotations):
            raise InputError(
                f"{self.path}, line {number} is not a post that `harness review` wrote. Mend that "
                "line, or choose another --out."
            )
        return post


def _labelled(post: Post, annotations: dict[str, tuple[Keyphrase, ...]]) -> Post:
    update = {"annotations": annotations, "keyphrases": merge_annotations(annotations)}
    return post.model_copy(update=update)
