"""The systems that an experiment names."""

from collections import Counter
from functools import partial
from typing import Any

from harness.config.specs import Prompting, Recipe, build
from harness.config.experiment import Experiment
from harness.llm.model import Model
from harness.runtime.errors import InputError
from harness.runtime.memory import bulk
from harness.systems.base import System
from harness.systems.baselines.catalogue import baseline
from harness.systems.imported import read_predictions
from harness.systems.prompted import Prompted

DEFAULT_PROMPT = "basic"


def lineup(experiment: Experiment) -> list[System]:
    prompts = experiment.prompts or ([] if experiment.systems else [Recipe(prompt=DEFAULT_PROMPT)])
    if experiment.prompts and not experiment.models:
        raise InputError("A prompt needs a model to run on: pass --model.")
    systems = [built(experiment, each, model) for model in experiment.models for each in prompts]
    systems += map(baseline, experiment.baselines)
    with bulk():
        systems += [
            system
            for path in experiment.predictions
            for system in read_predictions(path, experiment.columns)
        ]
    systems += [_named(experiment, each) for each in experiment.systems]
    if not systems:
        raise InputError("There is nothing to run: pass --model, --baseline or --predictions.")
    for name, count in Counter(system.name for system in systems).items():
        if count > 1:
            raise InputError(
                f"{count} systems are named {name!r}. Remove one, rename its file, or give it a "
                "`label` in the experiment file."
            )
    return systems


def _named(experiment: Experiment, given: Recipe | System) -> System:
    if isinstance(given, System):
        return given
    system = built(experiment, given)
    system.name = given.label or system.name
    return system


def built(experiment: Experiment, recipe: Recipe, model: Model | None = None) -> System:
    shared = {name: getattr(experiment, name) for name in Prompting.model_fields}
    return build(recipe, partial(_prompted, experiment), shared | {"model": model})


def resolved(experiment: Experiment, model: Model | str | None) -> Model:
    """A name is that of one of the experiment's models, or a new one; by default, the first."""
    if not isinstance(model, Model):
        listed = [each for each in experiment.models if model in (None, each.name, each.model)]
        if not (listed or model):
            raise InputError("A prompt needs a model to run on: pass --model.")
        model = listed[0] if listed else Model(model=str(model))
    if experiment.api_base and not model.api_base and model.provider != "local":
        return model.model_copy(update={"api_base": experiment.api_base})
    return model


def _prompted(
    experiment: Experiment, prompt: str, settings: dict[str, Any], after: System | None
) -> Prompted:
    options = {name: value for name, value in settings.items() if name != "model"}
    return Prompted(prompt, resolved(experiment, settings["model"]), after=after, **options)
