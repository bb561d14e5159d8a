"""Which one system an extraction applies, and what that system learns from."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.data.dataset import Dataset
from harness.data.schema import Schema
from harness.extract.restore import restore
from harness.extract.source import Corpus, Source
from harness.config.systems import lineup
from harness.runner.context import services
from harness.config.experiment import Experiment
from harness.runner.splits import Splits
from harness.llm.model import Model
from harness.runtime.errors import InputError, suggest
from harness.systems.base import Context, System
from harness.systems.prompted import Prompted

_KINDS = ("prompts", "baselines", "systems")


class Choice:
    def __init__(self, experiment: Experiment, system: System) -> None:
        self.experiment, self._system, self.name = experiment, system, system.name
        self.splits = _splits(experiment)
        self.schema = self.splits.schema if self.study else Schema.of(experiment.schema_)
        if not experiment.label:
            self.schema = self.schema.model_copy(update={"answer": None})
        elif not self.schema.answer:
            raise InputError("--label names a column of labelled posts: pass them as --train.")

    @classmethod
    def of_run(
        cls,
        run: Path,
        name: System | str | None,
        overrides: dict[str, Any],
        datasets: dict[str, Dataset],
    ) -> "Choice":
        if isinstance(name, System) or any(map(overrides.get, (*_KINDS, "models"))):
            raise InputError(
                "--run brings its own systems; choose among them with --system. Drop --prompt, "
                "--model and --baseline."
            )
        return cls(*restore(run, name, overrides, datasets))

    @classmethod
    def of(
        cls, file: str | Path | None, system: System | str | None, overrides: dict[str, Any]
    ) -> "Choice":
        """`system` is the name of one that the file or the settings have, or else its own."""
        named = [kind for kind in _KINDS if overrides.get(kind)]
        if isinstance(system, System) or (system and not (file or named)):
            overrides, named, system = overrides | {"systems": [system]}, ["systems"], None
        # A system named by options takes the place of all those in the file.
        cleared = ["predictions", *(_KINDS if named else ())]
        cleared += ["models"] * (named == ["baselines"])
        experiment = Experiment.load(file, **dict.fromkeys(cleared, ()) | overrides)
        if not (named or file or experiment.models):
            raise InputError("Name the system to apply: --run, --model or --baseline.")
        systems = {listed.name: listed for listed in lineup(experiment)}
        if system and system not in systems:
            raise InputError(f"There is no system {system!r}. {suggest(system, systems)}")
        if not system and len(systems) > 1:
            raise InputError(f"Extraction takes one system. Pass --system: {', '.join(systems)}.")
        return cls(experiment, systems[system or next(iter(systems))])

    @property
    def calls_models(self) -> bool:
        return self._system.calls_models

    @property
    def k(self) -> int | None:
        """How many phrases to keep; None for the system's own answer."""
        first = self.experiment.scoring().k[0]
        return int(first) if first.isdigit() else None

    def models(self) -> list[Model]:
        return [part.model for part in self._system.parts() if isinstance(part, Prompted)]

    @contextmanager
    def context(self, source: Source) -> Iterator[Context]:
        splits = self.study
        with splits.context() if study else services(self.experiment, self.schema) as context:
            yield replace(context, corpus=Corpus(splits.corpus if study else (), source))

    def fitted(self, context: Context) -> System:
        system = deepcopy(self._system)
        system.fit(context)
        return system


def _splits(experiment: Experiment) -> Splits | None:
    """With data, a system learns from what it would in a run, and so sends the same prompts."""
    if experiment.data:
        return Splits(experiment)
    if not experiment.train:
        return None
    alone = experiment.model_copy(update={"data": experiment.train, "train": None})
    splits = Splits(alone, scored=False)
    splits.data.check_labelled()
    return study
