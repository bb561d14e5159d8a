"""The baselines by name."""

from harness.runtime.errors import InputError, suggest
from harness.systems.base import System
from harness.systems.baselines.tfidf import TfIdf

BASELINES: dict[str, type[System]] = {"tfidf": TfIdf}


def baseline(name: str) -> System:
    if name not in BASELINES:
        raise InputError(f"There is no baseline {name!r}. {suggest(name, BASELINES)}")
    return BASELINES[name]()
