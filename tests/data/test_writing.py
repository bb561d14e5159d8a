import bz2
import csv
import gzip
import json
import lzma
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness import Keyphrase, Post
from harness.runtime.files import zstd
from tests.support.files import jsonl, write

POSTS = [
    Post(id="007", title="+1", text="=2+3 café", keyphrases=["-ve, a"], metadata={"@n": -5}),
    Post(
        id="b", text='a\t"b"\nc', keyphrases=[Keyphrase("a", "t", 0, 1)], annotations={"x": ["a"]}
    ),
    Post(id="c", text="'=typed so", split="dev", metadata={"more": {"a": [None]}, "day": "5"}),
]


def test_the_name_says_what_is_written(cli):
    source = jsonl("a.jsonl", [{"id": "1", "text": "x, y", "tags": ["x"]}])
    record = {"id": "1", "text": "x, y", "keyphrases": ["x"]}
    for name in ("b.csv", "b.tsv", "b.json", "b.jsonl.gz", "b.jsonl.bz2", "b.jsonl.xz", "b.zst"):
        cli("data", "curate", source, "--out", name)
    assert Path("b.csv").read_text() == 'id,text,keyphrases\n1,"x, y","[""x""]"\n'
    assert Path("b.tsv").read_text() == 'id\ttext\tkeyphrases\n1\tx, y\t"[""x""]"\n'
    assert json.loads(Path("b.json").read_text()) == [record]
    for name, module in {"jsonl.gz": gzip, "jsonl.bz2": bz2, "jsonl.xz": lzma, "zst": zstd}.items():
        assert json.loads(module.decompress(Path(f"b.{name}").read_bytes())) == record


@pytest.mark.parametrize("name", ["b.xlsx", "b.parquet", "b.txt", "b.jsonl.zip"])
def test_other_endings_are_refused(cli, name):
    source = jsonl("a.jsonl", [{"text": "x"}])
    assert ".csv" in cli("data", "convert", source, "--out", name, status=2).stderr
    assert not Path(name).exists()


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.CSV.gz", "a.tsv.zst", "a.json.xz"])
def test_what_is_written_reads_back(name):
    assert harness.write_posts(POSTS, name) == 3
    assert list(harness.read_posts(name)) == POSTS


def test_no_cell_is_a_formula_and_a_workbook_made_from_the_table_reads_the_same():
    harness.write_posts(POSTS, "a.csv")
    with Path("a.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-5"]
    pd.read_csv("a.csv", dtype=str).to_excel("a.xlsx", index=False)
    assert list(harness.read_posts("a.xlsx")) == POSTS


def test_an_apostrophe_in_another_table_is_text():
    assert next(harness.read_posts(write("a.csv", "text\n'=so\n"))).text == "'=so"


texts = st.text("aé=-'\" ,;|\t\n[1", max_size=6)
values = st.none() | st.booleans() | st.integers() | texts | st.lists(texts, max_size=2)
contents = st.fixed_dictionaries(
    {
        "text": texts,
        "keyphrases": st.none() | st.lists(texts.filter(str.strip), max_size=2),
        "metadata": st.dictionaries(st.sampled_from(["a", "=b", "c d"]), values),
    }
)


@given(st.lists(contents, max_size=4), st.sampled_from(["a.csv", "a.tsv"]))
def test_any_posts_read_back_from_a_table(contents, name):
    posts = [Post(id=f"0{n}", **content) for n, content in enumerate(contents)]
    Path(name).unlink(missing_ok=True)
    harness.write_posts(posts, name)
    assert list(harness.read_posts(name)) == posts
