"""What a run records about each system, for its reports to read."""

from collections.abc import Iterator

from pydantic import BaseModel, Field

PROMPT, MODEL, TRAIN, SYSTEM = "prompt", "model", "train", "system"
"""The factors of a grid besides its settings. Only systems with the same `SYSTEM` are paired."""


class SystemInfo(BaseModel, defer_build=True, extra="allow"):
    """A system's `describe()`, with types for the fields that reports need. It keeps the others."""

    members: list["SystemInfo"] = Field(default_factory=list)
    is_users_class: bool = False
    prompt: str | None = None
    templates: dict[str, str] = Field(default_factory=dict)
    """The text of the prompt, and of each template that it extends or includes."""
    examples: int = 0
    similarity: str | None = None
    cut: int | None = None
    """The length of a ranker's answer, which it takes from the training labels."""
    second: str | None = None
    """In a cascade, the name of the system that posts are deferred to."""
    file: str | None = None
    """The file that imported predictions came from. What they cost is not known."""
    fitting_calls: int = 0
    themes_from: str | None = None
    """In a typed run, where a system that gives no themes got them, as in "the schema's terms"."""
    train_limit: int | None = None
    train_posts: int = 0
    """Under a `train_limit`, how many posts it learnt from. With folds, this is their mean."""
    training_set: int = 0
    """How many labelled posts the run set apart to learn from. Not every system uses them."""
    folds: int = 0
    """With no such posts, in how many folds it learnt from the other scored posts."""
    grid_cells: list[dict[str, str]] = Field(default_factory=list)
    """Its level of each factor; several times over, if other combinations would be the same."""

    def parts(self) -> Iterator["SystemInfo"]:
        """This system, its members, theirs, and so on."""
        yield self
        for member in self.members:
            yield from member.parts()

    @property
    def shows_random_examples(self) -> bool:
        return any(part.examples and not part.similarity for part in self.parts())

    def settings(self) -> dict[str, object]:
        not_settings = {"is_users_class", "fitting_calls", "training_set", "folds", "grid_cells"}
        return self.model_dump(exclude_unset=True, exclude=not_settings)
