"""The systems that an experiment names."""

from collections import Counter

from harness.experiment.settings import Experiment, Prompt
from harness.llm.model import Model
from harness.runtime.errors import InputError
from harness.runtime.memory import bulk
from harness.systems.base import System
from harness.systems.baselines.catalogue import baseline
from harness.systems.imported import read_predictions
from harness.systems.prompted import Prompted


def lineup(experiment: Experiment) -> list[System]:
    if experiment.prompts and not experiment.models:
        raise InputError("A prompt needs a model to run on: pass --model.")
    prompts = experiment.prompts or [Prompt(prompt="basic")]
    systems: list[System] = [
        prompted(experiment, prompt, model) for model in experiment.models for prompt in prompts
    ]
    systems += map(baseline, experiment.baselines)
    with bulk():
        systems += [each for path in experiment.predictions for each in read_predictions(path)]
    systems += experiment.systems
    if not systems:
        raise InputError("There is nothing to run: pass --model, --baseline or --predictions.")
    for name, count in Counter(system.name for system in systems).items():
        if count > 1:
            raise InputError(
                f"{count} systems are named {name!r}. Remove one, rename its file, or give it a "
                "`label` in the experiment file."
            )
    return systems


def prompted(experiment: Experiment, prompt: Prompt, model: Model) -> Prompted:
    if experiment.api_base and not model.api_base and model.provider != "local":
        model = model.model_copy(update={"api_base": experiment.api_base})
    shared = {name: getattr(experiment, name) for name in ("examples", "output", "standard_names")}
    return Prompted(model=model, **shared | prompt.model_dump(exclude_none=True))
