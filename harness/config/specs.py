"""Systems as an experiment file describes them."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from harness.prompting.sources import locate
from harness.prompting.templates import Output, Template
from harness.runtime.documents import Strict
from harness.runtime.errors import InputError
from harness.systems import holdout
from harness.systems.base import System
from harness.systems.baselines.catalogue import BASELINES, baseline
from harness.systems.cascade import Cascade
from harness.systems.prompted import Prompted, Similarity
from harness.systems.refining import Refined, Rules
from harness.systems.steps import Chunked, Retrieve
from harness.systems.voting import Vote, self_consistent

RETRIEVE = "retrieve"
_KINDS = ("prompt", "baseline", "steps", "vote", "cascade")


class Prompting(Strict):
    """Settings that an experiment gives all its prompts, and that each can change."""

    examples: NonNegativeInt = 3
    example_words: PositiveInt | None = None
    similarity: Similarity = "lexical"
    output: Output = "json"
    standard_names: bool = False
    candidates: PositiveInt = 15


class Recipe(Prompting):
    """One of `prompt`, `baseline`, `steps`, `vote` or `cascade`, and what to do with it."""

    label: str | None = None
    prompt: str | None = None
    model: str | None = None
    baseline: str | None = None
    steps: tuple["Recipe", ...] = ()
    vote: tuple["Recipe", ...] = ()
    cascade: tuple["Recipe", "Recipe"] | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | Literal["fit"] = 0.9
    samples: Annotated[int, Field(ge=2, le=100)] | None = None
    temperature: PositiveFloat = 0.7
    share: Annotated[float, Field(gt=0, le=1)] | Literal["fit"] = 0.5
    chunk_words: Annotated[int, Field(ge=20)] | None = None
    refine: Rules | None = None
    fit_posts: PositiveInt = holdout.POSTS

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, value: Any) -> Any:
        if isinstance(value, Template):
            return {"prompt": value}
        if isinstance(value, str | Path):
            name = str(value)
            return {
                "baseline" if name.partition(":")[0] in (*BASELINES, RETRIEVE) else "prompt": name
            }
        if isinstance(value, dict) and value.get("refine") in ("fit", True):
            return value | {"refine": {}}
        return value

    @field_validator("prompt", mode="wrap")
    @classmethod
    def _found(cls, given: Any, as_text: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        if isinstance(given, Template | None):
            return given
        prompt = as_text(given)
        beside = Path(info.context or "") / prompt
        return str(beside) if locate(prompt, Path(info.context or "")) == beside else prompt

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in _KINDS) != 1:
            raise ValueError(f"a system has exactly one of: {', '.join(_KINDS)}")
        if self.samples and (not self.prompt or self.share == "fit"):
            raise ValueError("`samples` goes with `prompt`, and a number as `share`")
        needs = {
            "temperature": self.samples,
            "threshold": self.cascade,
            "share": self.samples or self.vote,
        }
        for setting in self.model_fields_set & {name for name, met in needs.items() if not met}:
            raise ValueError(f"`{setting}` does nothing here. A model's own go under its `params`")
        return self

    def written(self) -> dict[str, Any] | str:
        """As short as an experiment file allows."""
        fields = self.model_dump(mode="json", exclude_unset=True)
        fields |= {
            kind: [r.written() for r in getattr(self, kind)]
            for kind in ("steps", "vote", "cascade")
            if kind in fields
        }
        if fields.get("refine") == {}:
            fields["refine"] = "fit"
        return (
            str(self.prompt or self.baseline) if fields.keys() <= {"prompt", "baseline"} else fields
        )


# Makes the system for a prompt, given the recipe's own settings and the step before it.
MakePrompted = Callable[[str, dict[str, Any], System | None], Prompted]


def build(
    recipe: Recipe, make: MakePrompted, inherited: dict[str, Any], after: System | None = None
) -> System:
    """A recipe's model and prompt settings pass down to its parts."""
    own = recipe.model_fields_set & {*Prompting.model_fields, "model"}
    settings = inherited | {name: getattr(recipe, name) for name in own}
    system: System
    if recipe.prompt:
        system = make(recipe.prompt, settings | {"label": recipe.label}, after)
        if recipe.samples and recipe.share != "fit":
            system = self_consistent(system, recipe.samples, recipe.temperature, recipe.share)
    elif recipe.baseline == RETRIEVE and after:
        system = Retrieve(after)
    elif after or recipe.baseline == RETRIEVE:
        raise InputError(
            f"Each step after the first is a prompt or `{RETRIEVE}`; the first is not."
        )
    elif recipe.baseline:
        system = baseline(recipe.baseline)
    elif recipe.steps:
        first = build(recipe.steps[0], make, settings)
        system = reduce(
            lambda done, step: build(step, make, settings, done), recipe.steps[1:], first
        )
    elif recipe.cascade:
        cheap, dear = (build(part, make, settings) for part in recipe.cascade)
        system = Cascade(cheap, dear, recipe.threshold, fit_posts=recipe.fit_posts)
    else:
        members = [build(member, make, settings) for member in recipe.vote]
        system = Vote(members, recipe.share, fit_posts=recipe.fit_posts)
    if recipe.chunk_words:
        system = Chunked(system, recipe.chunk_words)
    if recipe.refine is not None:
        rules = recipe.refine.model_dump(exclude_unset=True)
        system = Refined(system, fit_posts=recipe.fit_posts, **rules)
    return system
