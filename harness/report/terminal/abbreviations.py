"""Short stand-ins for the models' names, so that each system of a large grid takes one line."""

import re
from collections.abc import Sequence
from typing import Any

from harness.report.terminal.printing import MOST_SYSTEMS, console, say
from harness.results.summary import Summary

_MODEL = re.compile(r"(?<=@)[^\s@,()]+?(?=:\w+=|[\s,)]|$)")
_FIELDS_WITH_NAMES = ("system", "a", "b", "learner", "rival", "model", "level", "against")
_ROOM_FOR_NUMBERS = 36
_LONGEST_KEPT = 6


class Abbreviations:
    """Nothing is abbreviated unless there are many systems, with names too long to fit."""

    def __init__(self, systems: Sequence[str]) -> None:
        room = console().width - _ROOM_FOR_NUMBERS
        is_needed = len(systems) > MOST_SYSTEMS and max(map(len, systems)) > room
        models = dict.fromkeys(model for name in systems for model in _MODEL.findall(name))
        long = [model for model in models if is_needed and len(model) > _LONGEST_KEPT]
        self._short = {model: f"[{number}]" for number, model in enumerate(long, 1)}

    def show_key(self) -> None:
        for model, short in self._short.items():
            say(f"{short} is {model}")
        if self._short:
            say()

    def of_name(self, name: str) -> str:
        """The name may be that of a system or of a model."""
        return self._short.get(name) or _MODEL.sub(lambda m: self._short.get(m[0], m[0]), name)

    def of_summary(self, summary: Summary) -> Summary:
        """Abbreviate the tables. Sentences keep the full names, which are what commands take."""
        if not self._short:
            return summary
        return Summary.model_validate(self._of_value(summary.model_dump()))

    def _of_value(self, value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self._of_value(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return list(map(self._of_value, value))
        return self.of_name(value) if field in _FIELDS_WITH_NAMES and value else value
