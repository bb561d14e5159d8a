"""Types of field that several parts of the config share."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ValidationInfo

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def located(path: Any, info: ValidationInfo) -> Any:
    """A path in an experiment file is relative to that file."""
    if isinstance(path, str | Path):
        return Path(info.context or "") / Path(path).expanduser()
    return path


def _existing(path: Any, info: ValidationInfo) -> Any:
    path = located(path, info)
    if isinstance(path, Path) and not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


Many = Annotated[tuple[T, ...], BeforeValidator(_listed)]
"""A list, for which a single value may stand."""
RelativePath = Annotated[Path, BeforeValidator(located)]
MustExist = BeforeValidator(_existing)
