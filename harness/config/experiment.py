"""An experiment's settings, from a file, from options, or from both."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PlainSerializer,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from harness.data.columns import Layout
from harness.data.dataset import Dataset
from harness.data.schema import Schema
from harness.config.specs import Prompting, Recipe
from harness.llm.model import Model, check_url
from harness.llm.secrets import public_url
from harness.runtime.documents import Document, Strict, validate
from harness.scoring.matching import Level
from harness.scoring.metric import Average
from harness.systems.base import System
from harness.systems.baselines.catalogue import baseline, expand
from harness.text.candidates import DEFAULT_TAGGER
from harness.text.embeddings import DEFAULT_ENCODER
from harness.text.stems import language_code

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _located(path: Any, info: ValidationInfo) -> Any:
    """A path in an experiment file is relative to that file."""
    if isinstance(path, str | Path):
        return Path(info.context or "") / Path(path).expanduser()
    return path


def _existing(path: Any, info: ValidationInfo) -> Any:
    path = _located(path, info)
    if isinstance(path, Path) and not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


def _cutoff(k: Any) -> str:
    text = str(k).strip().upper()
    if not re.fullmatch(r"M|O|[1-9]\d{0,3}", text):
        raise ValueError("k is a whole number from 1 to 9999, M (the whole answer) or O (as gold)")
    return text


def _own_system(value: Any, as_recipe: ValidatorFunctionWrapHandler) -> Any:
    return value if isinstance(value, System) else as_recipe(value)


def _baselines(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(baseline(name).name for name in expand(names))


Many = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Distinct = AfterValidator(lambda values: tuple(dict.fromkeys(values)))
Place = Annotated[Path, BeforeValidator(_located)]
Existing = BeforeValidator(_existing)
Posts = Annotated[
    Path | Dataset,
    Existing,
    PlainSerializer(lambda data: data.source if isinstance(data, Dataset) else str(data)),
]


class Scoring(Strict):
    """Everything that decides a score, given the gold and the predictions."""

    match: Annotated[Many[Level], Distinct, Field(min_length=1)] = ("exact", "fuzzy")
    k: Annotated[Many[Annotated[str, BeforeValidator(_cutoff)]], Distinct, Field(min_length=1)] = (
        "M",
    )
    average: Average = "micro"
    language: Annotated[str, AfterValidator(language_code)] = "en"
    seed: NonNegativeInt = 0
    resamples: int = Field(1000, ge=100, le=1_000_000)
    embeddings: bool | str = False
    """Find synonyms and compute the embedding metrics. A string names the encoder."""
    semantic_threshold: float = Field(0.75, gt=0, le=1)
    silver: bool = False
    """Allow the gold to be another system's output. The signature then says so."""

    @property
    def encoder(self) -> str | None:
        if isinstance(self.embeddings, str):
            return self.embeddings
        return DEFAULT_ENCODER if self.embeddings or "semantic" in self.match else None


class Experiment(Scoring, Prompting):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    name: str | None = Field(None, pattern=r"^[\w .-]+$")
    data: Posts | None = None
    train: Posts | None = None
    columns: Layout = Field(default_factory=Layout)
    schema_: Annotated[Path | Schema, Existing] | None = Field(None, alias="schema")
    label: Many[str] = ()
    """Columns that hold each post's class labels, to predict those in place of phrases."""
    split: str | None = None
    limit: PositiveInt | None = None

    prompts: Many[Recipe] = ()
    models: Many[Model] = ()
    baselines: Annotated[Many[str], AfterValidator(_baselines)] = ()
    tagger: str = Field(DEFAULT_TAGGER, pattern=r"^(lexicon|spacy(:.+)?)$")
    predictions: Many[Annotated[Path, Existing]] = ()
    systems: Many[Annotated[Recipe, WrapValidator(_own_system)]] = Field((), exclude=True)

    repeats: int = Field(1, ge=1, le=100)
    race: bool = False

    api_base: Annotated[str, AfterValidator(check_url), PlainSerializer(public_url)] | None = None
    concurrency: int | None = Field(None, ge=1, le=4096)
    timeout: PositiveFloat = 300
    budget: NonNegativeFloat | None = None
    offline: bool = False
    cache: Place | None = None
    workers: int | None = Field(None, ge=1, le=1024)
    cluster: str | None = Field(None, exclude=True)
    out: Place | None = None
    overwrite: bool = False

    @classmethod
    def load(cls, path: str | Path | None = None, /, **overrides: Any) -> "Experiment":
        """Options override the file's settings; an option of None is one that was not given."""
        given = {name: value for name, value in overrides.items() if value is not None}
        for name in given.keys() & {"data", "train"}:
            if not isinstance(given[name], str | Path):
                reading = {
                    key: given[key] for key in given.keys() & {"columns", "encoding", "label"}
                }
                given[name] = Dataset.of(given[name], validate(cls, reading).layout())
        options = validate(cls, given)
        if path is None:
            return options
        document = Document(Path(path))
        kept = {k: v for k, v in document.values.items() if k not in given or k == "columns"}
        written = validate(cls, kept, document)
        update = {name: getattr(options, name) for name in options.model_fields_set}
        named = options.columns.model_dump(exclude_none=True)
        return written.model_copy(
            update=update | {"columns": written.columns.model_copy(update=named)}
        )

    @model_validator(mode="before")
    @classmethod
    def _encoding_of_columns(cls, values: Any) -> Any:
        """`encoding` may stand on its own, as the option does."""
        if not (isinstance(values, dict) and "encoding" in values):
            return values
        rest = {name: value for name, value in values.items() if name != "encoding"}
        return rest | {"columns": dict(rest.get("columns") or {}, encoding=values["encoding"])}

    @field_validator("models")
    @classmethod
    def _weights_beside(cls, models: tuple[Model, ...], info: ValidationInfo) -> tuple[Model, ...]:
        def located(model: Model) -> Model:
            path = _located(model.model.removeprefix("local/"), info)
            if info.context and model.provider == "local" and path.exists():
                return model.model_copy(update={"model": f"local/{path}", "label": model.name})
            return model

        return tuple(map(located, models))

    def layout(self) -> Layout:
        """How the posts are read. Cells of class labels are kept whole, to be split as labels."""
        layout = self.columns.model_copy(update={"separator": "\0"} if self.label else {})
        return layout.for_labels(self.label)

    def scoring(self) -> Scoring:
        chosen = Scoring(**{name: getattr(self, name) for name in Scoring.model_fields})
        # A label is right or wrong, and there is no list to cut.
        return chosen.model_copy(update={"match": ("exact",), "k": ("M",)} if self.label else {})

    def record(self) -> dict[str, Any]:
        """The settings without credentials, as the run folder keeps them."""
        public = self.model_copy(update={"models": tuple(m.public() for m in self.models)})
        record = public.model_dump(mode="json", by_alias=True, exclude_none=True)
        return record | {
            name: [each.written() for each in getattr(self, name) if isinstance(each, Recipe)]
            for name in ("prompts", "systems")
        }
