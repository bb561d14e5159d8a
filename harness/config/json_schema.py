"""The JSON Schema of the experiment file, with which editors complete and check it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core import PydanticOmit

from harness.config.experiment import PARTS
from harness.llm.model import Model
from harness.systems.refining import Rules

FILE_NAME = "experiment.schema.json"


class _WithShorthands(GenerateJsonSchema):
    """A single value may stand for a list, and a name for a model, a prompt or a baseline."""

    def tuple_schema(self, schema: Any) -> dict[str, Any]:
        listed = super().tuple_schema(schema)
        return (
            {"anyOf": [listed, listed["items"], {"type": "null"}]} if "items" in listed else listed
        )

    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        return {"anyOf": [{"type": "string"}, *super().tagged_union_schema(schema)["oneOf"]]}

    def model_schema(self, schema: Any) -> dict[str, Any]:
        shorthands = {Model: {"type": "string"}, Rules: {"enum": ["fit", True]}}
        mapping, shorthand = super().model_schema(schema), shorthands.get(schema["cls"])
        return {"anyOf": [shorthand, mapping]} if shorthand else mapping

    def is_instance_schema(self, schema: Any) -> dict[str, Any]:
        raise PydanticOmit  # a file cannot hold a Python object


def experiment_schema() -> str:
    models = [(model, "validation") for model in PARTS.values()]
    _, schema = models_json_schema(models, schema_generator=_WithShorthands)  # type: ignore[arg-type]
    parts = [schema["$defs"].pop(model.__name__)["properties"] for model in PARTS.values()]
    whole = {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "A harness experiment",
        "type": "object",
        "properties": {name: setting for part in parts for name, setting in part.items()},
        "additionalProperties": False,
    }
    return json.dumps(whole | schema, indent=2) + "\n"
