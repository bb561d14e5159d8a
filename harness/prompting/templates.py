"""Prompt templates: sandboxed Jinja that renders a post into chat messages."""

import json
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness.data.post import Post
from harness.data.prediction import Message
from harness.data.schema import Schema
from harness.runtime.errors import InputError, suggest
from harness.runtime.files import read_text
from harness.runtime.paths import bundled

Output = Literal["json", "text"]

_OTHER_NAMES = {"zero-shot": "basic"}
_ROLES = ("system", "user", "assistant")
_VARIABLES = ("post", "examples", "schema", "output", "standard_names", "reasoning")


class Rendered(NamedTuple):
    messages: tuple[Message, ...]
    reasoning: bool
    """Whether the template asks for reasoning before the answer."""


def built_in() -> dict[str, str]:
    """Each built-in prompt's name, with the comment on its first line."""
    paths = sorted(bundled("prompts").glob("[!_]*.jinja"), key=lambda path: path.stem)
    return {path.stem: path.read_text("utf-8").splitlines()[0].strip("{#} ") for path in paths}


class Template:
    """A built-in prompt by name, or a user's file by path."""

    def __init__(self, prompt: str | Path) -> None:
        path = locate(str(prompt))
        self.name = str(prompt) if str(prompt) in _OTHER_NAMES else path.stem
        self.sources: dict[str, str] = {}
        """The text of the template, and of everything that it extends or includes."""
        self._path, self._files = path, {str(path)}
        self._messages: list[Message] = []
        self._jinja = ImmutableSandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._load),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
        try:
            self.variables = self._variables("", ())
            self._template = self._jinja.get_template("")
        except jinja2.TemplateSyntaxError as error:
            where = f"{error.filename}, line {error.lineno}"
            raise InputError(f"{where}: {str(error.message).rstrip('.')}.") from None

    def __deepcopy__(self, memo: object) -> "Template":
        return self  # compiled once, and never changed

    def render(
        self,
        post: Post,
        examples: Sequence[Post] = (),
        schema: Schema | None = None,
        *,
        output: Output = "json",
        standard_names: bool = False,
    ) -> Rendered:
        self._messages = []
        variables = {
            "post": _visible(post),
            "examples": [_visible(e, keyphrases=list(dict.fromkeys(e.gold))) for e in examples],
            "schema": schema or Schema(),
            "output": output,
            "standard_names": standard_names,
            "reasoning": False,
            "message": self._message,
            "answer": _json_answer if output == "json" else _text_answer,
        }
        try:
            module = self._template.make_module(variables)
        except InputError:
            raise
        except Exception as error:  # a template can fail in any way that Python can
            raise InputError(self._explain(error, post)) from None
        if loose := str(module).strip():
            self._messages.append(Message("user", loose))
        return Rendered(tuple(self._messages), bool(getattr(module, "reasoning", False)))

    def _message(self, role: str, caller: Callable[[], str]) -> str:
        """`{% call message(role) %}`. Roles are never marked in the text, where a post could."""
        if role not in _ROLES:
            raise ValueError(f"unknown role {role!r}. {suggest(role, _ROLES)}")
        # Interned, so that a million requests share one copy of the instructions and examples.
        self._messages.append(Message(role, sys.intern(caller().strip())))
        return ""

    def _load(self, name: str) -> tuple[str, str, None]:
        """The empty name is the prompt itself. `x` is a built-in; `x.jinja`, a file beside it."""
        path = self._find(name) if name else self._path
        self._files.add(str(path))
        label = name or path.name
        if label not in self.sources:
            self.sources[label] = read_text(path)
        return self.sources[label], str(path), None

    def _find(self, name: str) -> Path:
        beside = self._path.parent.joinpath(*jinja2.loaders.split_template_path(name))
        shipped = _shipped(name.removesuffix(".jinja"))
        for path in (beside, shipped):
            if path.is_file() and (path != self._path or path == shipped):
                return path
        raise jinja2.TemplateNotFound(name)

    def _variables(self, name: str, within: tuple[str, ...]) -> set[str]:
        """The variables that a template and the ones it refers to may read."""
        if name in within:
            raise InputError(f"{self._path}: {name!r} extends or includes itself.")
        try:
            source, filename, _ = self._load(name)
        except jinja2.TemplateNotFound:
            raise InputError(
                f"{self._path} refers to {name!r}, which is neither a built-in prompt nor a file "
                f"in its folder. {suggest(name, built_in())}"
            ) from None
        tree = self._jinja.parse(source, name, filename)
        found = {node.name for node in tree.find_all(nodes.Name)}
        for other in filter(None, meta.find_referenced_templates(tree)):
            found |= self._variables(other, (*within, name))
        return found

    def _explain(self, error: Exception, post: Post) -> str:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in self._files]
        where = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else str(self._path)
        problem = str(error).rstrip(".") + "."
        if field := re.search(r"SimpleNamespace object' has no attribute '(\w+)'", problem):
            problem = f"post {post.id!r} has no field {field[1]!r}. " + (
                "A template cannot see the labels of the post it is asked about; `examples` has "
                "labelled posts."
                if field[1] in ("keyphrases", "annotations", "gold")
                else suggest(field[1], vars(_visible(post)))
            )
        elif name := re.match(r"'(\w+)' is undefined", problem):
            problem += " " + suggest(name[1], _VARIABLES)
        return f"{where}: {problem}"


def _shipped(name: str) -> Path:
    return bundled("prompts") / f"{_OTHER_NAMES.get(name, name)}.jinja"


def locate(prompt: str, folder: Path = Path()) -> Path:
    if prompt in built_in() or prompt in _OTHER_NAMES:
        return _shipped(prompt)
    if (folder / prompt).is_file():
        return folder / prompt
    raise InputError(
        f"{prompt!r} is neither a built-in prompt nor a file. {suggest(prompt, built_in())}"
    )


def _visible(post: Post, **labels: Any) -> SimpleNamespace:
    """A copy of what a template may read. It holds no path back to the post."""
    own = {"id": post.id, "title": post.title, "text": post.text, "content": post.content}
    return SimpleNamespace(**{**post.metadata, **own, "metadata": post.metadata, **labels})


def _json_answer(keyphrases: Sequence[str], reasoning: str = "") -> str:
    thought = {"reasoning": reasoning} if reasoning else {}
    return json.dumps({**thought, "keyphrases": list(keyphrases)}, ensure_ascii=False)


def _text_answer(keyphrases: Sequence[str], reasoning: str = "") -> str:
    return f"{reasoning}\nKeyphrases: {'; '.join(keyphrases) or 'none'}".strip()
