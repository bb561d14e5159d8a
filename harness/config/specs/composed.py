"""The specs that list other specs, and the union of all kinds, from which their members come."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
)

from harness.config.specs.base import RETRIEVE, ChooseModel, PromptSpec, Share, Spec
from harness.config.specs.extractors import BaselineSpec, CodeSpec
from harness.prompting.config import PromptGrid
from harness.runtime.documents import Strict, validate
from harness.systems import voting
from harness.systems.base import System
from harness.systems.baselines.catalogue import BASELINES
from harness.systems.cascade import THRESHOLD, Cascade
from harness.systems.fallback import Fallback
from harness.systems.selecting import Select
from harness.systems.user.code import REFERENCE, is_script


class _Composite(Spec):
    """A spec that lists other specs under its key."""

    @property
    def members(self) -> tuple[Spec, ...]:
        return tuple(getattr(self, self.kind))

    def resolved(self, inherited: PromptGrid, choose_model: ChooseModel) -> Self:
        spec = super().resolved(inherited, choose_model)
        members = tuple(member.resolved(spec, choose_model) for member in self.members)
        return spec.model_copy(update={self.kind: members})

    def prompts(self) -> Iterator[PromptSpec]:
        for member in self.members:
            yield from member.prompts()

    def with_prompts(self, change: Callable[[PromptSpec], PromptSpec]) -> Self:
        members = tuple(member.with_prompts(change) for member in self.members)
        return self.model_copy(update={self.kind: members})

    def mapping(self) -> dict[str, Any]:
        return super().mapping() | {self.kind: [m.written() for m in self.members]}


class StepsSpec(_Composite):
    kind = "steps"

    steps: tuple["SystemSpec", ...] = Field(min_length=1)

    def _build(self) -> System:
        return reduce(lambda after, step: step.build(after), self.steps[1:], self.steps[0].build())


class VoteSpec(_Composite):
    kind = "vote"

    vote: tuple["SystemSpec", ...] = Field(min_length=1)
    share: Share | Literal["fit"] = voting.SHARE

    def _build(self) -> System:
        members = [member.build() for member in self.vote]
        return voting.Vote(members, self.share, fit_posts=self.fit_posts)


class SelectSpec(_Composite):
    kind = "select"

    select: tuple["SystemSpec", ...] = Field(min_length=1)

    def _build(self) -> System:
        return Select([member.build() for member in self.select], fit_posts=self.fit_posts)


class CascadeSpec(_Composite):
    kind = "cascade"

    cascade: tuple["SystemSpec", "SystemSpec"]
    threshold: Annotated[float, Field(ge=0, le=1)] | Literal["fit"] = THRESHOLD

    def _build(self) -> System:
        first, second = (member.build() for member in self.cascade)
        return Cascade(first, second, self.threshold, fit_posts=self.fit_posts)


class FallbackSpec(_Composite):
    kind = "fallback"

    fallback: tuple["SystemSpec", ...] = Field(min_length=2)

    def _build(self) -> System:
        return Fallback(*(member.build() for member in self.fallback))


def names_code(name: str) -> bool:
    """Whether a bare name stands for a user's code, and not for a baseline or a prompt."""
    return "code" in in_full(name)


def in_full(spec: Any) -> Any:
    """A bare name is a baseline, code or a prompt. `refine: fit` leaves every rule to be fitted."""
    if isinstance(spec, str | Path):
        name = str(spec)
        if name.partition(":")[0] in (*BASELINES, RETRIEVE):
            return {"baseline": name}
        return {"code" if REFERENCE.fullmatch(name) or is_script(name) else "prompt": name}
    if isinstance(spec, dict) and spec.get("refine") in ("fit", True):
        return spec | {"refine": {}}
    return spec


def _tag(spec: Any) -> str | None:
    """Tags are in angle brackets, so that an error message can tell them from the file's keys."""
    keys = spec if isinstance(spec, dict) else [spec.kind] if isinstance(spec, Spec) else []
    kinds = [kind for kind in _KINDS if kind in keys]
    return f"<{kinds[0]}>" if len(kinds) == 1 else None


_Kinds = (
    PromptSpec
    | BaselineSpec
    | CodeSpec
    | StepsSpec
    | VoteSpec
    | SelectSpec
    | CascadeSpec
    | FallbackSpec
)
"""A new kind of spec is registered by adding it here."""
_KINDS = [kind.kind for kind in get_args(_Kinds)]
COMPOSITES = {kind.kind for kind in get_args(_Kinds) if issubclass(kind, _Composite)}
if not TYPE_CHECKING:
    _Kinds = reduce(or_, (Annotated[kind, Tag(f"<{kind.kind}>")] for kind in get_args(_Kinds)))
SystemSpec = Annotated[
    _Kinds,
    Discriminator(
        _tag,
        custom_error_type="kind_of_system",
        custom_error_message=f"a system has exactly one of: {', '.join(_KINDS)}",
    ),
    BeforeValidator(in_full),
]


class _OneSpec(Strict):
    system: SystemSpec


def parse_spec(written: Any) -> Spec:
    return validate(_OneSpec, {"system": written}).system
