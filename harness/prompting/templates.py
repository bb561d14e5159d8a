"""Prompt templates: sandboxed Jinja that renders a post into chat messages."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from harness.data.post import Post
from harness.data.prediction import Message
from harness.prompting.sources import OTHER_NAMES, Source, locate
from harness.runtime.errors import InputError, suggest

_ROLES = ("system", "user", "assistant")
# This lets a million requests share one copy of the instructions and examples.
_shared = lru_cache(10_000)(Message)


class Rendered(NamedTuple):
    messages: tuple[Message, ...]
    reasoning: bool
    """Whether the template asks for reasoning before the answer."""
    only_candidates: bool
    """Whether the answer is to be chosen from the earlier step's phrases."""
    keep_candidates: bool
    """Whether the answer adds to them."""


class Template:
    """A built-in prompt by name, or a user's file by path."""

    def __init__(self, prompt: str | Path, sources: Mapping[str, str] | None = None) -> None:
        """With the `sources` that a run recorded, no file is read."""
        path = Path(next(iter(sources))) if sources else locate(str(prompt))
        self._source = Source(path, sources)
        self.name = str(prompt) if str(prompt) in OTHER_NAMES else self._source.path.stem
        self.sources, self.variables = self._source.texts, self._source.variables
        self._messages: list[Message] = []

    def __deepcopy__(self, memo: object) -> "Template":
        return self  # compiled once, and never changed

    def render(
        self, post: Post, examples: Sequence[tuple[Post, list[str]]], **variables: Any
    ) -> Rendered:
        """Each example comes with its phrases. `variables` are all else that a template reads."""
        self._messages = []
        shown = [_visible(example, keyphrases=list(phrases)) for example, phrases in examples]
        variables |= {"post": _visible(post), "examples": shown, "similar": shown}
        variables |= {"reasoning": False, "message": self._message}
        try:
            module = self._source.compiled.make_module(variables)
        except InputError:
            raise
        except Exception as error:  # a template can fail in any way that Python can
            raise InputError(self._explain(error, post, variables)) from None
        if loose := str(module).strip():
            self._messages.append(Message("user", loose))
        flags = (bool(getattr(module, name, False)) for name in Rendered._fields[1:])
        return Rendered(tuple(self._messages), *flags)

    def _message(self, role: str, caller: Callable[[], str]) -> str:
        """Run `{% call message(role) %}`. Roles stay out of the text, so no post can forge one."""
        if role not in _ROLES:
            raise ValueError(f"unknown role {role!r}. {suggest(role, _ROLES)}")
        self._messages.append(_shared(role, caller().strip()))
        return ""

    def _explain(self, error: Exception, post: Post, variables: Iterable[str]) -> str:
        where = self._source.place_of_error()
        problem = str(error).rstrip(".") + "."
        if field := re.search(r"_VisiblePost object' has no attribute '(\w+)'", problem):
            problem = f"post {post.id!r} has no field {field[1]!r}. " + (
                "A template cannot see the labels of the post it is asked about; `examples` has "
                "labelled posts."
                if field[1] in ("keyphrases", "annotations", "gold")
                else f"{suggest(field[1], vars(_visible(post)))} A column that holds a copy of the "
                "labels is hidden from templates."
            )
        elif name := re.match(r"'(\w+)' is undefined", problem):
            problem += " " + suggest(name[1], variables)
        return f"{where}: {problem}"


class _VisiblePost(SimpleNamespace):
    def __str__(self) -> str:
        """`{{ post }}` is its content, and never its metadata, which may name the author."""
        return str(self.content)


def _visible(post: Post, **labels: Any) -> _VisiblePost:
    """A copy of what a template may read. It holds no path back to the post."""
    fields = {"id": post.id, "title": post.title, "text": post.text, "content": post.content}
    return _VisiblePost(**{**post.metadata, **fields, "metadata": post.metadata, **labels})
