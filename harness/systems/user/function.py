"""A plain function as a system, and the system that a reference to a user's code stands for."""

import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

from harness.data.post import Post
from harness.data.prediction import Prediction
from harness.runtime.errors import InputError
from harness.runtime.executor import pickle_work
from harness.systems.base import Context, System
from harness.systems.user.code import Code
from harness.systems.user.versions import version_of
from harness.systems.user_answers import USER_ERRORS, cause, failure, read_answer

Extractor = Callable[[str], Any]
"""A function from a post's text to its phrases, or to (phrase, score) pairs."""
_MODEL_LIBRARIES = ("torch", "tensorflow", "jax", "onnxruntime")


class Function(System):
    reads_labels = False

    def __init__(self, function: Extractor, code: Code | None = None) -> None:
        """With the `code` that it came from, each worker loads the function for itself."""
        self._function: Extractor | None = function
        self._code, self._labels = code, list[str]()
        self.name = code.name if code else getattr(function, "__name__", type(function).__name__)
        self.code_version = code.digest if code else version_of(function)
        _check_signature(function, self.name)

    def __copy__(self) -> "Function":
        twin = object.__new__(Function)
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> "Function":
        return copy(self)  # The function may hold a large model, which fitting never changes.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"_function": None} if self._code else {})

    @cached_property
    def cpu_bound(self) -> bool:
        """A function from Python that cannot be pickled stays in this process."""
        with suppress(InputError):
            return bool(self._code or pickle_work(self._function))
        return False

    @property
    def threaded(self) -> bool:
        """A neural model uses every core, and a copy in each worker could exhaust the memory."""
        return not sys.modules.keys().isdisjoint(_MODEL_LIBRARIES)

    def fit(self, context: Context) -> None:
        self._labels = context.task.labels

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"class": getattr(self._function, "__qualname__", "function")}

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        function = self._function = self._function or self._loaded_again()
        with redirect_stdout(sys.stderr):
            return [self._answer(function, post) for post in posts]

    def _answer(self, function: Extractor, post: Post) -> Prediction:
        try:
            answer = function(post.content)
            answer = list(answer) if isinstance(answer, Iterator) else answer
        except USER_ERRORS as error:
            return failure(error)
        if self._labels and isinstance(answer, str):
            answer = [answer]
        elif len(self._labels) == 1 and isinstance(answer, bool):
            answer = self._labels * answer
        return _with_offsets_in_text(read_answer(answer, self.name, post), post)

    def _loaded_again(self) -> Extractor:
        assert self._code
        code = replace(self._code)  # A new one reads the files again.
        if code.digest != self.code_version:
            raise InputError(f"{self.name} was edited while it was running. Run the command again.")
        function: Extractor = code.load()
        return function


def system_from(code: Code) -> System:
    """Load a function, a `System`, or a subclass of it that takes no arguments."""
    target = code.load()
    if isinstance(target, type) and issubclass(target, System):
        try:
            with redirect_stdout(sys.stderr):
                target = target()
        except USER_ERRORS as error:
            raise InputError(f"Cannot make a {code.reference}: {cause(error)}.") from error
    if isinstance(target, System):
        system = copy(target)
        system.name, system.code_version = getattr(target, "name", code.name), code.digest
        return system
    if isinstance(target, type) or not callable(target):
        raise InputError(
            f"{code.reference} is neither a function of a post's text nor a `harness.System`."
        )
    return Function(target, code)


def _check_signature(function: Extractor, name: str) -> None:
    if inspect.iscoroutinefunction(function):
        raise InputError(f"{name} is `async`. Name a plain function that runs it.")
    try:
        with suppress(ValueError):  # A built-in function may have no signature.
            inspect.signature(function).bind("")
    except TypeError as error:
        raise InputError(f"{name} must take one argument, a post's text: {error}.") from None


def _with_offsets_in_text(answer: Prediction, post: Post) -> Prediction:
    """The function saw the title and then the text, but offsets count in the text alone."""
    if not answer.spans:
        return answer
    title, content = len(post.content) - len(post.text), post.content
    pairs = list(zip(answer.keyphrases, answer.spans, strict=True))
    return replace(
        answer,
        keyphrases=tuple(text or content[slice(*span or (0, 0))] for text, span in pairs),
        spans=tuple(
            (span[0] - title, span[1] - title) if span and span[0] >= title else None
            for _, span in pairs
        ),
    )
