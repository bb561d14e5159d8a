"""Flat settings reach the nested config, and every way of naming them agrees."""

import inspect
import json

import jsonschema
import pytest
import yaml

import harness
from harness.api.settings import RunSettings
from harness.config.experiment import SETTINGS, Config
from harness.config.json_schema import experiment_schema
from tests.conftest import ROOT
from tests.support.files import shouting_posts, write


def test_every_setting_is_a_keyword_argument():
    assert RunSettings.__annotations__.keys() == SETTINGS.keys()
    parameters = inspect.signature(harness.run).parameters
    assert parameters.keys() == {"experiment", *SETTINGS}
    assert (parameters["repeats"].default, parameters["repeats"].annotation) == (1, int)
    assert parameters["examples"].default == 3


@pytest.mark.parametrize("name", harness.__all__)
def test_no_public_function_takes_untyped_settings(name):
    if inspect.isfunction(function := getattr(harness, name)):
        kinds = {parameter.kind for parameter in inspect.signature(function).parameters.values()}
        assert inspect.Parameter.VAR_KEYWORD not in kinds


def test_options_override_the_file_and_columns_are_merged():
    file = write(
        "study/e.yaml", "examples: 8\nseed: 4\ncolumns: {text: story, quotes: false}\nout: here"
    )
    config = Config.load(file, seed=5, columns={"title": "head"}, metric=None)
    assert (config.prompt.examples, config.scoring.seed, config.scoring.metric) == (8, 5, "f1")
    columns = config.data.columns
    assert (columns.text, columns.title, columns.quotes) == ("story", "head", False)
    assert config.runtime.out == file.parent / "here"


def test_a_misspelt_setting_is_placed_and_corrected():
    with pytest.raises(harness.InputError, match=r"line 2: unknown setting `metrc`.*'metric'"):
        Config.load(write("e.yaml", "seed: 1\nmetrc: f2"))


def test_the_fingerprint_leaves_out_how_a_run_is_carried_out():
    usual = Config.load().fingerprint()
    assert Config.load(workers=1, budget=3, out="elsewhere").fingerprint() == usual
    assert Config.load(examples=1).fingerprint() != usual


def test_init_points_editors_to_a_schema_that_accepts_its_file():
    file = harness.init("study")
    assert file.read_text().startswith("# yaml-language-server: $schema=experiment.schema.json")
    schema = json.loads(file.with_name("experiment.schema.json").read_text())
    jsonschema.validate(yaml.safe_load(file.read_text()), schema)
    for wrong in (
        {"exampels": 3},
        {"examples": "many"},
        {"systems": [{"vote": ["a"], "samples": 3}]},
    ):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)


def test_the_schema_in_the_docs_is_current():
    """Copy it from the folder that `harness init` writes."""
    assert (ROOT / "docs/experiment.schema.json").read_text() == experiment_schema()


def test_a_run_stores_specs_that_need_no_file_and_hold_no_secret(server):
    prompt = write("mine.jinja", "Index this: {{ post.content }}")
    model = {"model": "direct/toy", "params": {"extra_headers": {"Authorization": "Bearer sk-1"}}}
    vote = {"label": "team", "vote": [{"prompt": "mine.jinja", "model": model}, "tfidf"]}
    run = harness.run(data=shouting_posts(4), systems=[vote], api_base=server.url)
    stored = (run.folder / "run.json").read_text()
    first, second = json.loads(stored)["specs"]["team"]["vote"]
    assert first["templates"] == {"./mine.jinja": prompt.read_text()}
    assert (first["model"]["api_base"], second) == (server.url, "tfidf")
    assert "sk-1" not in stored


def test_a_set_stands_for_a_list_in_alphabetical_order():
    assert Config.load(match={"stem", "exact", "fuzzy"}).scoring.match == ("exact", "fuzzy", "stem")
