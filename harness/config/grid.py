"""Grids: one system for each combination of the settings that were given as lists."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import product
from typing import Any, NamedTuple

from harness.config.specs import PromptSpec, Spec
from harness.llm.model import Model
from harness.prompting.config import PromptConfig
from harness.prompting.sources import OTHER_NAMES
from harness.systems.base import System
from harness.systems.info import MODEL, PROMPT, SYSTEM, TRAIN

_WITHOUT_EXAMPLES = OTHER_NAMES | {
    "few-shot": "basic",
    "few-shot-similar": "basic",
    "few-shot-guided": "guided",
    "few-shot-chain-of-thought": "chain-of-thought",
}
"""The built-in prompt that another one becomes when it shows no examples."""
_LONGEST_LEVEL = 24


class Entry(NamedTuple):
    """One system of an experiment."""

    system: System
    spec: Spec | None = None
    """The resolved spec, which has a single value for every setting."""
    levels: Mapping[str, str] = {}
    """The value of each listed setting that changes the system's answers."""

    @property
    def name(self) -> str:
        """The system's name with its levels, as in `few-shot@gpt-4o:examples=3,temperature=1`."""
        levels = ",".join(f"{setting}={level}" for setting, level in self.levels.items())
        return f"{self.system.name}:{levels}" if levels else self.system.name


class _Axis(NamedTuple):
    setting: str
    levels: tuple[str, ...]


def combinations(spec: Spec) -> list[tuple[Spec, dict[str, str]]]:
    """The distinct combinations of a resolved spec, each with its levels.

    Members that have the same list for a setting take each of its values together.
    """
    axes = list(dict.fromkeys(axis for prompt in spec.prompts() for axis in _axes(prompt)))
    distinct: dict[str, tuple[Spec, dict[str, str]]] = {}
    for positions in product(*(range(len(axis.levels)) for axis in axes)):
        chosen, levels = _combination(spec, dict(zip(axes, positions, strict=True)))
        distinct.setdefault(repr(levels), (chosen, levels))
    return list(distinct.values())


def entries(spec: Spec, name: str | None = None, *, crossed: bool = False) -> Iterator[Entry]:
    """Build each combination. A spec is `crossed` if it is a prompt that runs on every model."""
    for chosen, levels in combinations(spec):
        system = chosen.build()
        system.name = name or system.name
        if crossed and isinstance(spec.model, Model):
            prompt = system.name.replace(f"@{spec.model.name}", "")
            system.grid_cells = [{SYSTEM: "", PROMPT: prompt, MODEL: spec.model.name} | levels]
        elif levels:
            system.grid_cells = [{SYSTEM: system.name} | levels]
        yield Entry(system, chosen, levels)


def without_duplicates(crossed: Sequence[Entry]) -> list[Entry]:
    """With 0 in a list of `examples`, `few-shot` is `basic`. One system then fills both cells."""
    first_with_key: dict[str, Entry] = {}
    merged = set()
    for entry in sorted(crossed, key=lambda entry: "examples" in entry.levels):
        if key := _zero_shot_key(entry.spec):
            first = first_with_key.setdefault(key, entry)
            if first is not entry and "examples" in entry.levels:
                first.system.grid_cells = [*first.system.grid_cells, *entry.system.grid_cells]
                merged.add(id(entry))
    return [entry for entry in crossed if id(entry) not in merged]


def at_train_limits(entry: Entry, limits: Sequence[int]) -> Iterator[Entry]:
    """Yield a system that learns once for each limit, and any other once, at the largest."""
    is_swept = len(limits) > 1 and entry.system.learns
    for limit in limits if is_swept else [max(limits, default=None)]:
        level = {TRAIN: str(limit)} if is_swept else {}
        system = copy(entry.system) if limit else entry.system  # it may be the user's own object
        if limit:
            system.train_limit = limit
        if is_swept:
            cells = system.grid_cells or [{SYSTEM: system.name}]
            system.grid_cells = [cell | level for cell in cells]
        yield Entry(system, entry.spec, {**entry.levels, **level})


def _zero_shot_key(spec: Spec | None) -> str | None:
    """Two zero-shot prompts with the same key send the same requests. Any other has no key."""
    if not isinstance(spec, PromptSpec) or "example_words" in (used := spec.used_settings()):
        return None
    unused = PromptConfig.model_fields.keys() - used
    settings = spec.model_dump(exclude={*unused, "examples", "label", "prompt", "templates"})
    return repr([_WITHOUT_EXAMPLES.get(spec.prompt, spec.prompt), settings])


def _combination(spec: Spec, positions: dict[_Axis, int]) -> tuple[Spec, dict[str, str]]:
    used: set[_Axis] = set()

    def choose(prompt: PromptSpec) -> PromptSpec:
        axes = _axes(prompt)
        single = prompt.with_values({axis.setting: positions[axis] for axis in axes})
        used.update(axis for axis in axes if axis.setting in single.used_settings())
        return single

    chosen, levels = spec.with_prompts(choose), {}
    settings = [axis.setting for axis in positions]
    for number, (axis, position) in enumerate(positions.items()):
        if axis in used and len(axis.levels) > 1:
            earlier = settings[:number].count(axis.setting)
            levels[axis.setting + (str(earlier + 1) if earlier else "")] = axis.levels[position]
    return chosen, levels


def _axes(prompt: PromptSpec) -> list[_Axis]:
    lists = prompt.lists().items()
    return [_Axis(setting, _levels(values)) for setting, values in lists]


def _levels(values: Sequence[Any]) -> tuple[str, ...]:
    """Name each value; or number them, if their names would be long or alike."""
    levels = tuple(map(_level, values))
    if len(set(levels)) == len(levels) and all(0 < len(text) <= _LONGEST_LEVEL for text in levels):
        return levels
    return tuple(f"#{number}" for number in range(1, len(values) + 1))


def _level(value: Any) -> str:
    if isinstance(value, dict | list):
        return "-".join(map(_level, value.values() if isinstance(value, dict) else value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "-".join(value.split()) if isinstance(value, str) else str(value).lower()
