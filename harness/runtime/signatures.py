"""Showing a function's settings, one by one, to `help` and to notebooks."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, get_args

from pydantic import BaseModel

F = TypeVar("F", bound=Callable[..., Any])


def lists_settings(*models: type[BaseModel]) -> Callable[[F], F]:
    """Replace `**settings: Unpack[SomeSettings]` in a signature by those keyword arguments.

    Type checkers read the `TypedDict` for themselves. The defaults come from the config's models.
    """
    fields = {f.alias or name: f for model in models for name, f in model.model_fields.items()}

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        *named, settings = signature.parameters.values()
        listed = get_args(settings.annotation)[0].__annotations__
        for name, annotation in (
            item for item in listed.items() if item[0] not in signature.parameters
        ):
            has_default = name in fields and not fields[name].default_factory
            default = fields[name].default if has_default else None
            kind = inspect.Parameter.KEYWORD_ONLY
            named.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
        vars(function)["__signature__"] = signature.replace(parameters=named)
        return function

    return decorate
