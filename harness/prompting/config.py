"""The settings that an experiment gives all its prompts, and that each prompt can change."""

from typing import Literal, TypedDict

from pydantic import Field, NonNegativeInt, PositiveInt

from harness.runtime.documents import Strict

Output = Literal["json", "text"]
Similarity = Literal["lexical", "embedding"]


class PromptConfig(Strict):
    examples: NonNegativeInt = Field(3, description="How many examples a few-shot prompt shows.")
    example_words: PositiveInt | None = Field(None, description="Cut examples to this length.")
    similarity: Similarity = Field("lexical", description="How similar examples are found.")
    output: Output = Field("json", description="The form of reply that is asked for.")
    standard_names: bool = Field(False, description="Ask for standard names in place of slang.")
    candidates: PositiveInt = Field(15, description="How many phrases a later step is shown.")


class PromptSettings(TypedDict, total=False):
    """The same, as keyword arguments."""

    examples: int
    example_words: int | None
    similarity: Similarity
    output: Output
    standard_names: bool
    candidates: int
