"""Which one system an extraction applies, and what that system learns from."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.config.experiment import Config
from harness.config.specs import names_code
from harness.data.dataset import Dataset
from harness.extraction.restore import restore
from harness.extraction.source import Corpus, Source
from harness.llm.model import Model
from harness.runner.context import open_context
from harness.runner.splits import Splits
from harness.runtime.errors import InputError, suggest
from harness.systems.base import Context, System, fit
from harness.systems.prompted import Prompted
from harness.systems.user.function import Extractor
from harness.systems.user.versions import version_of
from harness.tasks.registry import set_task

Chosen = System | Extractor | str
_KINDS = ("prompts", "baselines", "systems")


class Choice:
    def __init__(self, config: Config, system: System) -> None:
        self.config, self._system, self.name = config, system, system.name
        self.train_limit = system.train_limit
        self.splits = splits = _splits(config)
        language, typed = config.scoring.language, config.scoring.typed
        self.task = splits.task if splits else set_task(config.data, [], language, typed=typed)[0]

    @classmethod
    def of_run(
        cls,
        run: Path,
        name: Chosen | None,
        overrides: dict[str, Any],
        datasets: dict[str, Dataset],
    ) -> "Choice":
        if not isinstance(name, str | None) or any(map(overrides.get, (*_KINDS, "models"))):
            raise InputError(
                "--run brings its own systems; choose among them with --system. Drop --prompt, "
                "--model and --baseline."
            )
        return cls(*restore(run, name, overrides, datasets))

    @classmethod
    def of(
        cls, file: str | Path | None, system: Chosen | None, overrides: dict[str, Any]
    ) -> "Choice":
        """`system` names one of the systems in the file or the settings, or else is a new one."""
        has_others = bool(file) or any(map(overrides.get, _KINDS))
        if system and not (isinstance(system, str) and has_others):
            return cls._alone(file, system, overrides)
        config = _config(file, overrides)
        if not (has_others or config.systems.models):
            raise InputError("Name the system to apply: --run, --model, --baseline or --system.")
        name, systems = str(system or ""), _by_name(config)
        if name and name not in systems:
            if names_code(name):
                return cls._alone(file, name, overrides | dict.fromkeys(_KINDS, ()))
            raise InputError(f"There is no system {name!r}. {suggest(name, systems)}")
        return cls(config, systems[name] if name else _only(systems))

    @classmethod
    def _alone(cls, file: str | Path | None, system: Chosen, overrides: dict[str, Any]) -> "Choice":
        is_code = names_code(system) if isinstance(system, str) else callable(system)
        no_models: dict[str, Any] = {"models": ()} if is_code else {}
        config = _config(file, no_models | overrides | {"systems": [system]})
        return cls(config, _only(_by_name(config)))

    @property
    def calls_models(self) -> bool:
        return self._system.calls_models

    @property
    def k(self) -> int | None:
        """How many phrases to keep; None for the system's own answer."""
        first = self.config.updated(**self.task.scoring_settings).scoring.k[0]
        return int(first) if first.isdigit() else None

    def code_versions(self) -> list[str]:
        """A hash of each piece of the user's own code that the system is made of."""
        parts = (part for part in self._system.parts() if part.code_version or not part.is_built_in)
        return [part.code_version or version_of(part) for part in parts]

    def models(self) -> list[Model]:
        return [part.model for part in self._system.parts() if isinstance(part, Prompted)]

    @contextmanager
    def context(self, source: Source) -> Iterator[Context]:
        with open_context(self.config, self.task, self.splits) as context:
            limited = context.limited(self.train_limit)
            yield replace(limited, corpus=Corpus(context.corpus, source))

    def fitted(self, context: Context) -> System:
        system = deepcopy(self._system)
        fit(system, context)
        return system


def _config(file: str | Path | None, overrides: dict[str, Any]) -> Config:
    """A system that is named by options takes the place of all those in the file."""
    named = [kind for kind in _KINDS if overrides.get(kind)]
    cleared = ["predictions", *(_KINDS if named else ())]
    cleared += ["models"] * (named == ["baselines"])
    return Config.load(file, **dict.fromkeys(cleared, ()) | overrides)


def _by_name(config: Config) -> dict[str, System]:
    is_empty = not any(map(config.setting, (*_KINDS, "models")))
    return {} if is_empty else {system.name: system for system in config.build_systems()[0]}


def _only(systems: dict[str, System]) -> System:
    if len(systems) != 1:
        choices = ", ".join(systems) or "the experiment has none"
        raise InputError(f"Extraction takes one system. Pass --system: {choices}.")
    return next(iter(systems.values()))


def _splits(config: Config) -> Splits | None:
    """With data, a system learns from what it would in a run, and so sends the same prompts."""
    if config.data.posts:
        return Splits(config)
    if not config.data.train:
        return None
    splits = Splits(config.updated(data=config.data.train, train=None), scored=False)
    splits.data.check_labelled()
    return splits
