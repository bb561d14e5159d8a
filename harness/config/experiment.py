"""An experiment's whole config. Files, options and keyword arguments give its settings flat."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, get_type_hints

from pydantic import BaseModel

from harness.config.specs import Spec
from harness.config.systems import SystemsConfig
from harness.data.config import DataConfig
from harness.data.readers.formats import is_named_like_posts
from harness.prompting.config import PromptGrid
from harness.runtime.config import RuntimeConfig
from harness.runtime.documents import Document, validate
from harness.runtime.errors import InputError, suggest
from harness.scoring.config import ScoringConfig
from harness.systems.base import System


@dataclass(frozen=True)
class Config:
    data: DataConfig
    systems: SystemsConfig
    prompt: PromptGrid
    scoring: ScoringConfig
    runtime: RuntimeConfig

    @classmethod
    def load(cls, path: str | Path | None = None, /, **overrides: Any) -> Self:
        """Read an experiment file, if one is given. Overrides replace its settings, unless None."""
        overrides = {name: value for name, value in overrides.items() if value is not None}
        in_memory = {
            name: overrides.pop(name)
            for name in ("data", "train")
            if not isinstance(overrides.get(name, ""), str | Path)
        }
        config = cls._validated(overrides)
        if path is not None:
            document = Document(_experiment_file(Path(path)))
            replaced = (overrides | in_memory).keys() - {"columns"}
            kept = {name: value for name, value in document.values.items() if name not in replaced}
            written = cls._validated(kept, document)
            options = {name: config.setting(name) for name in overrides}
            columns = config.data.columns.model_dump(exclude_unset=True, exclude_none=True)
            options["columns"] = written.data.columns.model_copy(update=columns)
            config = written.updated(**options)
        return config.updated(**{name: config.data.read(in_memory[name]) for name in in_memory})

    @classmethod
    def _validated(cls, settings: dict[str, Any], document: Document | None = None) -> Self:
        for name in (name for name in settings if name not in SETTINGS):
            place = f"{document.place([name])}: " if document else ""
            raise InputError(f"{place}unknown setting `{name}`. {suggest(str(name), SETTINGS)}")
        parts: dict[str, Any] = {
            part: validate(
                model, {k: v for k, v in settings.items() if SETTINGS[k][0] == part}, document
            )
            for part, model in PARTS.items()
        }
        return cls(**parts)

    def setting(self, name: str) -> Any:
        part, field = SETTINGS[name]
        return getattr(getattr(self, part), field)

    def updated(self, **settings: Any) -> Self:
        """A copy with other values, which must be valid already."""
        config = self
        for name, value in settings.items():
            part, field = SETTINGS[name]
            config = replace(
                config, **{part: getattr(config, part).model_copy(update={field: value})}
            )
        return config

    def build_systems(self) -> tuple[list[System], dict[str, Spec]]:
        return self.systems.build(self.prompt, self.data.layout(), self.data.train_limits)

    def listed_settings(self) -> list[str]:
        """The names of the experiment's settings that have several values to try."""
        settings = [*self.prompt, ("train_limit", self.data.train_limit)]
        listed = [name for name, value in settings if isinstance(value, tuple)]
        return listed + [name for model in self.systems.models for name in model.grid]

    def fingerprint(self) -> dict[str, Any]:
        """The settings that can change a result: all but the runtime part, without credentials."""
        parts = (self.data, self.prompt, self.scoring)
        return {k: v for part in parts for k, v in _flat(part).items()} | self.systems.record()

    def record(self) -> dict[str, Any]:
        """The settings as the run folder keeps them."""
        return self.fingerprint() | _flat(self.runtime)


PARTS: dict[str, type[BaseModel]] = get_type_hints(Config)
SETTINGS = {
    field.alias or name: (part, name)
    for part, model in PARTS.items()
    for name, field in model.model_fields.items()
}
"""For each setting as users write it, the part of the config and the field that hold it."""


def _experiment_file(path: Path) -> Path:
    """A folder stands for the experiment.yaml in it."""
    if path.is_dir():
        return path / "experiment.yaml"
    if is_named_like_posts(path):
        raise InputError(f"{path} is not an experiment file. Pass posts with --data.")
    return path


def _flat(part: BaseModel) -> dict[str, Any]:
    return part.model_dump(mode="json", by_alias=True, exclude_none=True)
