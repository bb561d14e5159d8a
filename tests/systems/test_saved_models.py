"""Models that release 0.2.0 saved are used, and not trained again."""

import os
import shutil
from pathlib import Path

import pytest

import harness
from harness import Post
from harness.systems.trained.finetuned import FineTuned
from harness.systems.trained.linear import Linear
from harness.systems.trained.lstm import Lstm
from tests.support.files import WORDS, jsonl, write
from tests.systems.test_baselines import needs_torch

STORED = Path(__file__).parents[1] / "stored" / "models-1"


def training_posts():
    rows = [
        {"text": f"{word} {'lower' if n % 2 else 'same'} dose", "TP": n % 2, "keyphrases": [word]}
        for n, word in enumerate(WORDS[:20])
    ]
    return jsonl("train.jsonl", rows)


def test_a_linear_model_is_loaded(monkeypatch):
    shutil.copytree(STORED, "cache/models")
    monkeypatch.setattr(Linear, "train", lambda *_: pytest.fail("It was trained again."))
    system = harness.fit("linear", training_posts(), label="TP", cache="cache")
    predictions = system.predict([Post(id="1", text="lower dose"), Post(id="2", text="same dose")])
    assert [prediction.answer for prediction in predictions] == [("TP",), ()]
    assert [prediction.confidence for prediction in predictions] == pytest.approx(
        [0.999559, 0.999559]
    )


@needs_torch
@pytest.mark.parametrize(
    ("spec", "label", "name"),
    [
        ("lstm:vectors=vectors.txt", None, "ebd92cae5e9a5ddd"),
        ("bilstm:vectors=vectors.txt", None, "6109a4468494b539"),
        ("finetuned:encoder=encoder", "TP", "29821933db56ef9a"),
    ],
)
def test_a_neural_model_keeps_its_file_name(spec, label, name, monkeypatch):
    write("vectors.txt", "lower 1 0\nsame 0 1\n")
    os.utime(write("encoder/config.json", "{}"), ns=(0, 0))
    for kind in (Lstm, FineTuned):
        monkeypatch.setattr(kind, "train", lambda *_: {})
        monkeypatch.setattr(kind, "load", lambda *_: None)
    harness.fit(spec, training_posts(), cache="cache", **({"label": label} if label else {}))
    assert [path.stem[:16] for path in Path("cache/models").iterdir()] == [name]
