"""Reading YAML files and validating them with pydantic, with errors that give the line."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from harness.runtime.errors import InputError, suggest
from harness.runtime.files import read_text

MAX_NODES = 1_000_000  # Nodes are counted with anchors expanded.
MAX_DEPTH = 50

M = TypeVar("M", bound=BaseModel)


class Strict(BaseModel):
    """This is the base of what users write, in which a misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


class Document:
    """Holds a YAML mapping. With `words`, scalars stay text, so `no` and `null` are phrases."""

    def __init__(self, path: Path, *, words: bool = False) -> None:
        self.path = path
        source = read_text(path)
        try:
            loader = yaml.BaseLoader(source) if words else yaml.SafeLoader(source)
            self._root = loader.get_single_node()
            if not isinstance(self._root, yaml.MappingNode):
                raise InputError(f"{path} should hold `name: value` lines.")
            self._check(self._root)
            self.values: dict[str, Any] = loader.construct_document(self._root)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(
                f"{path}, line {line}: not valid YAML ({error.problem}). Check the indentation, "
                "and put quotes around text that holds a colon."
            ) from error
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            raise InputError(f"{path} is not valid YAML: {error}.") from error

    def place(self, location: Sequence[str | int]) -> str:
        """Name the file and line of the deepest part of `location` that the file has."""
        node, line = self._root, None
        for step in location:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == step:
                        node, line = value, key.start_mark.line
            elif isinstance(node, yaml.SequenceNode) and step in range(len(node.value)):
                node = node.value[int(step)]
                line = node.start_mark.line
        return str(self.path) if line is None else f"{self.path}, line {line + 1}"

    def _check(self, root: yaml.Node) -> None:
        stack, seen = [(root, 0)], 0
        while stack:
            node, depth = stack.pop()
            seen += 1
            if seen > MAX_NODES or depth > MAX_DEPTH:
                raise InputError(
                    f"{self.path} passes the limit of {MAX_NODES:,} values or {MAX_DEPTH} levels."
                )
            if isinstance(node, yaml.SequenceNode):
                stack += [(child, depth + 1) for child in node.value]
            elif isinstance(node, yaml.MappingNode):
                names = set()
                for key, value in node.value:
                    if (name := str(key.value)) in names:
                        raise InputError(
                            f"{self.path}, line {key.start_mark.line + 1}: `{name}` appears "
                            "twice. Merge the two entries."
                        )
                    names.add(name)
                    stack.append((value, depth + 1))


def to_yaml(values: Mapping[str, Any]) -> str:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def validate(model: type[M], values: Mapping[str, Any], document: Document | None = None) -> M:
    """Build `model`. Validators find the folder of the values' document in their context."""
    try:
        return model.model_validate(values, context=document.path.parent if document else None)
    except ValidationError as error:
        # A misspelt name, or a check of our own, says more than a wrong type in a union does.
        clearest = {"extra_forbidden": 0, "value_error": 1}
        first = min(error.errors(), key=lambda fault: clearest.get(fault["type"], 2))
        where = f"{document.place(first['loc'])}: " if document else ""
        raise InputError(where + explain(first, model)) from None


def explain(error: ErrorDetails, model: type[BaseModel] = BaseModel) -> str:
    """Put a pydantic error into a sentence. It repeats no value, which might be an API key."""
    names = [step for step in error["loc"] if isinstance(step, str) and step[:1] != "<"]
    field = f"`{'.'.join(names)}`"
    if error["type"] == "extra_forbidden":
        known = dict.fromkeys(_fields(model, names[:-1]))
        return f"unknown setting {field}. {suggest(names[-1], known)}"
    if error["type"] == "missing":
        return f"{field} is required."
    message = error["msg"].removeprefix("Value error, ").replace("valid tuple", "list").rstrip(".")
    message += "" if message.endswith("?") else "."
    return f"{field}: {message}" if names else message


def _fields(annotation: Any, path: Sequence[str]) -> list[str]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [name for inner in get_args(annotation) for name in _fields(inner, path)]
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    for index, step in enumerate(path):
        if step in fields:
            return _fields(fields[step].annotation, path[index + 1 :])
    return list(fields)


def read_stored(model: type[M], path: Path) -> M:
    """Read a JSON file that we wrote, in the model's `format` or an earlier one."""
    with suppress(ValidationError):
        stored = model.model_validate_json(path.read_bytes())
        if dict(stored)["format"] <= model.model_fields["format"].default:
            return stored
    raise InputError(f"{path} is damaged, or from a newer harness.")
