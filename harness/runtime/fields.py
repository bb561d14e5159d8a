"""Types of field that several parts of the config share."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, ValidationInfo

T = TypeVar("T")


def as_list(value: Any) -> list[Any]:
    """Let a single value stand for a list of one. A set is sorted, so that its order is fixed."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_list_unless_none(value: Any) -> list[Any]:
    return [] if value is None else as_list(value)


def distinct(values: tuple[T, ...]) -> tuple[T, ...]:
    """The values without repeats. They need not be hashable."""
    return tuple(value for n, value in enumerate(values) if value not in values[:n])


def _one_or_several(values: tuple[Any, ...]) -> Any:
    return values[0] if len(distinct(values)) == 1 else distinct(values)


def located(path: Any, info: ValidationInfo) -> Any:
    """A path in an experiment file is relative to that file."""
    if isinstance(path, str | PathLike):
        return Path(info.context or "") / Path(path).expanduser()
    return path


def _existing(path: Any, info: ValidationInfo) -> Any:
    path = located(path, info)
    if isinstance(path, Path) and not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


Many = Annotated[tuple[T, ...], BeforeValidator(_as_list_unless_none)]
"""A list, for which a single value may stand."""
if TYPE_CHECKING:
    Swept: TypeAlias = T | tuple[T, ...]
    """One value, or several to try in turn. A list of one value is that value."""
else:
    Swept = Annotated[
        tuple[T, ...],
        Field(min_length=1),
        BeforeValidator(
            lambda value: value if isinstance(value, list | tuple | range) else [value]
        ),
        AfterValidator(_one_or_several),
        PlainSerializer(lambda value: value),
    ]
RelativePath = Annotated[Path, BeforeValidator(located)]
MustExist = BeforeValidator(_existing)
