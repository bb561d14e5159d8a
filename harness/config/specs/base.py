"""What every spec has, and the spec of a prompt."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from harness.llm.model import Model
from harness.prompting.config import PromptConfig, PromptGrid
from harness.prompting.sources import locate
from harness.prompting.templates import Template
from harness.runtime.documents import validate
from harness.runtime.errors import InputError
from harness.systems import holdout, voting
from harness.systems.base import System
from harness.systems.prompted import Prompted
from harness.systems.refining import Refined, Rules
from harness.systems.steps import Chunked
from harness.systems.verifying import CANDIDATE, Verify

RETRIEVE = "retrieve"

ChooseModel = Callable[[Model | str | None], Model]
Share = Annotated[float, Field(gt=0, le=1)]


class Spec(PromptGrid):
    """What every kind of spec has. Its model and prompt settings pass down to its members."""

    kind: ClassVar[str]
    """The key that marks this kind in an experiment file."""

    label: str | None = None
    model: str | Model | None = None
    chunk_words: Annotated[int, Field(ge=20)] | None = None
    refine: Rules | None = None
    fit_posts: PositiveInt = holdout.POSTS

    @field_serializer("model")
    def _without_secrets(self, model: Model | str | None) -> Any:
        return (
            model.public().model_dump(exclude_defaults=True) if isinstance(model, Model) else model
        )

    def resolved(self, inherited: PromptGrid, choose_model: ChooseModel) -> Self:
        """A copy with the settings that it inherits, its models in full and its templates' text."""
        unset = {*PromptConfig.model_fields, "model"} - self.model_fields_set
        spec = self.model_copy(update={name: value for name, value in inherited if name in unset})
        spec = spec.model_copy(update={"model": spec.model and choose_model(spec.model)})
        # Inherited settings are stored once, with the run's, so that options can still change them.
        spec.model_fields_set.difference_update(unset)
        return spec

    def prompts(self) -> Iterator["PromptSpec"]:
        """Yield every prompt in this spec."""
        return iter(())

    def with_prompts(self, change: Callable[["PromptSpec"], "PromptSpec"]) -> "Spec":
        """A copy in which every prompt has been changed."""
        return self

    def build(self, after: System | None = None) -> System:
        """The system of a resolved spec. `after` is the step before it, if it is a later step."""
        system = self._build_step(after) if after else self._build()
        if self.chunk_words:
            system = Chunked(system, self.chunk_words)
        if self.refine is not None:
            rules = self.refine.model_dump(exclude_unset=True)
            system = Refined(system, fit_posts=self.fit_posts, **rules)
        return system

    def written(self) -> dict[str, Any] | str:
        """The spec as an experiment file has it, as short as it can be."""
        fields = self.mapping()
        name = fields[self.kind]
        return name if len(fields) == 1 and isinstance(name, str) else fields

    def mapping(self) -> dict[str, Any]:
        """The same, but always as a mapping, to which settings can be added."""
        fields = {self.kind: None} | self.model_dump(mode="json", exclude_unset=True)
        return fields | ({"refine": "fit"} if fields.get("refine") == {} else {})

    @abstractmethod
    def _build(self) -> System: ...

    def _build_step(self, after: System) -> System:
        raise InputError(f"Each step after the first must be a prompt or `{RETRIEVE}`.")


class PromptSpec(Spec):
    kind = "prompt"

    templates: dict[str, str] | None = None
    """The text of the prompt and its parts. A run records it, since the files may be edited."""
    prompt: str
    samples: Annotated[int, Field(ge=2, le=100)] | None = None
    temperature: PositiveFloat = voting.TEMPERATURE
    share: Share = voting.SHARE
    example_ids: tuple[str, ...] = Field((), description="Show these training posts first.")
    _template: Template | None = None

    @field_validator("prompt")
    @classmethod
    def _beside_the_file(cls, prompt: str, info: ValidationInfo) -> str:
        folder = Path(info.context or "")
        is_file = not info.data.get("templates") and locate(prompt, folder) == folder / prompt
        return str(folder / prompt) if is_file else prompt

    @model_validator(mode="after")
    def _sampling_needs_samples(self) -> Self:
        if not self.samples and (unused := self.model_fields_set & {"temperature", "share"}):
            name = min(unused)
            raise ValueError(f"`{name}` does nothing here. A model's own go under its `params`")
        return self

    def resolved(self, inherited: PromptGrid, choose_model: ChooseModel) -> Self:
        spec = super().resolved(inherited, choose_model)
        spec._template = template = self._template or Template(self.prompt, self.templates)
        update = {"model": spec.model or choose_model(None), "templates": template.sources}
        return spec.model_copy(update=update)

    def prompts(self) -> Iterator["PromptSpec"]:
        yield self

    def with_prompts(self, change: Callable[["PromptSpec"], "PromptSpec"]) -> "PromptSpec":
        return change(self)

    def lists(self) -> dict[str, tuple[Any, ...]]:
        """The settings of a resolved spec, and of its model, that have values to try."""
        assert isinstance(self.model, Model)
        settings = {name: getattr(self, name) for name in PromptGrid.model_fields}
        return {k: v for k, v in settings.items() if isinstance(v, tuple)} | self.model.grid

    def with_values(self, positions: Mapping[str, int]) -> Self:
        """A copy that has the value at this position in place of each list."""
        assert isinstance(self.model, Model)
        values = {name: listed[positions[name]] for name, listed in self.lists().items()}
        if params := {name: values.pop(name) for name in self.model.grid}:
            values["model"] = self.model.with_params(params)
        return self.model_copy(update=values)

    def used_settings(self) -> set[str]:
        """Which settings and parameters can change its requests, once each has a single value."""
        assert self._template and isinstance(self.model, Model)
        params = self.model.params.keys() - ({"temperature"} if self.samples else set())
        return params | self._config().used_by(self._template.variables)

    def _config(self) -> PromptConfig:
        for name in self.lists():
            raise InputError(f"`{name}` has several values, and only `run` tries each. Give one.")
        return validate(PromptConfig, self.model_dump(include=set(PromptConfig.model_fields)))

    def _build(self) -> System:
        return self._build_step(None)

    def _build_step(self, after: System | None) -> System:
        assert self._template and self.model
        settings = self._config().model_dump()
        settings |= {"label": self.label, "after": after, "example_ids": self.example_ids}
        kind = Verify if CANDIDATE in self._template.variables else Prompted
        system = kind(self._template, self.model, **settings)
        if not self.samples:
            return system
        return voting.self_consistent(system, self.samples, self.temperature, self.share)
