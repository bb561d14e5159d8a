import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Dataset, InputError, Keyphrase, Layout, Post, Schema
from harness.data.dataset import sample
from harness.runtime.paths import bundled
from harness.text.normal import Normaliser
from tests.support.files import jsonl, write

CLEAN = [
    ("007", "Café, then sweats", ["night sweats", "NA"]),
    ("008", 'She said "taper"\nslowly', ["taper"]),
    ("009", "Nothing here", []),
]


def read(path, **layout):
    return [(p.id, p.text, p.gold) for p in Dataset.read(path, Layout(**layout))]


def table(separator=",", within="; ", header=("id", "text", "keyphrases")):
    out = io.StringIO()
    rows = [(id, text, within.join(gold) or "[]") for id, text, gold in CLEAN]
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    return out.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        table().encode(),
        table().encode("utf-8-sig"),
        table().encode("cp1252"),
        table("\t").encode("utf-16"),
        table().replace("\n", "\r\n").encode(),
        table(";", ", ").encode(),
        table("|", "\n").encode(),
        table(within="|").encode(),
        table(header=(" ID", "Body", "Key Phrases")).encode(),
        ("Labelled posts;;\n;;\n" + table(";") + ";;\n\n").encode(),
        ("sep=;\n" + table(";")).encode(),
        ("Text\n\n" + table()).encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved):
    Path("posts.csv").write_bytes(saved)
    assert read("posts.csv") == CLEAN


@pytest.mark.parametrize(
    ("cells", "lists"),
    [
        (['["a, b", "c"]', "['d\\'s']"], [["a, b", "c"], ["d's"]]),
        (["['a b' 'c']"], [["a b", "c"]]),
        (["a, b; c", "d, e"], [["a, b", "c"], ["d, e"]]),
        (["1,000 mg, null"], [["1,000 mg", "null"]]),
        (["[a, b]"], [["a", "b"]]),
    ],
)
def test_lists_in_cells_are_decided_per_column(cells, lists):
    path = jsonl("posts.jsonl", [{"text": "x", "tags": cell} for cell in cells])
    assert [gold for _, _, gold in read(path)] == lists


def test_an_unclear_separator_is_asked_about():
    path = jsonl("posts.jsonl", [{"text": "x", "tags": t} for t in ["a,b"] * 4 + ["c;d"]])
    with pytest.raises(InputError, match="--separator semicolon or --separator comma"):
        read(path)
    assert read(path, separator="comma")[-1][2] == ["c;d"]


def test_unlabelled_differs_from_labelled_with_nothing():
    posts = Dataset.read(write("posts.csv", "text,tags\na,\nb,[]\nc,x\n")).posts
    assert [post.keyphrases for post in posts] == [None, (), (Keyphrase("x"),)]


def test_prodigy_spans():
    span = {"start": 3, "end": 7, "label": "DRUG"}
    common = {"text": "on subs now", "_task_hash": 1, "tokens": [], "meta": {"section": "a"}}
    rows = [{"spans": [span], "answer": "accept"}, {"answer": "accept"}, {"answer": "ignore"}]
    posts = Dataset.read(jsonl("posts.jsonl", [common | row for row in rows])).posts
    assert [p.keyphrases for p in posts] == [(Keyphrase("subs", "DRUG", 3, 7),), (), None]
    assert posts[0].metadata == {"section": "a"}


keyphrases = st.builds(
    Keyphrase, st.text("abé ", min_size=1).filter(str.strip), st.none() | st.just("t")
)


@given(
    st.builds(
        Post,
        id=st.text("012", min_size=1),
        text=st.text(st.characters(codec="utf-8", exclude_characters="\r")),
        keyphrases=st.none() | st.lists(keyphrases),
        split=st.sampled_from([None, "dev"]),
        metadata=st.dictionaries(st.just("score"), st.integers(0, 9)),
    )
)
def test_the_canonical_form_reads_back(post):
    assert Dataset.read(jsonl("posts.jsonl", [post.record()])).posts == [post]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "a.jsonl, line 2 is not valid JSON"),
        ("a.jsonl", '\n["a"]\n', "line 2 should be a JSON object"),
        (
            "a.jsonl",
            '{"id": 1, "text": "a"}\n{"id": "1", "text": "b"}',
            "line 2: the id '1' .* line 1",
        ),
        ("a.jsonl", '{"text": "a", "spans": [{"start": 3, "end": 9}]}', "line 1: .* 1 characters"),
        ("a.jsonl", '{"text": "a", "x": ' + "[" * 9999, "line 1 is not valid JSON"),
        ("a.jsonl", "", "no posts"),
        ("a.csv", "words,tags\na,b\n", r"\(words, tags\).*--text-column"),
        ("a.csv", "text,tags,keywords\na,b,c\n", "'tags' and 'keywords'.*--keyphrases-column"),
        ("a.csv", "text,tags\na,b,c\n", "line 2 has a cell under no heading"),
        ("a.csv", 'text,tags\na,b\n"c,d\ne,f\n', "line 3 cannot be read"),
        ("a.csv", 'text,tags\na,"[\'b"\n', "line 2: .* starts like a list"),
        ("a.docx", "x", "Cannot tell the format"),
    ],
)
def test_errors_give_the_place_and_the_mend(name, content, message):
    with pytest.raises(InputError, match=message):
        read(write(name, content))


def test_what_is_scored():
    def scored(splits, wanted=None):
        posts = [Post(id=str(n), text="x", split=s, keyphrases=[]) for n, s in enumerate(splits)]
        return [post.id for post in Dataset([*posts, Post(id="raw", text="x")]).to_score(wanted)]

    assert scored(["train", "Validation", "test"]) == ["1"]
    assert scored(["TRAIN", None, "test"]) == ["1", "2"]
    assert scored(["train", "dev", "test"], "test") == ["2"]
    with pytest.raises(InputError, match="Did you mean 'test'"):
        scored(["test"], "tset")


def test_a_larger_sample_contains_a_smaller_one():
    small, large = (sample(range(100), size, seed=3) for size in (5, 20))
    assert set(small) < set(large) and small != sample(range(100), 5, seed=4)


def test_schema_words_stay_words():
    schema = Schema.of(write("s.yaml", "aliases:\n  nitric oxide: [NO, null, 007]\nthemes:\n"))
    assert schema.aliases == {"nitric oxide": ("NO", "null", "007")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "subject: a\nalias:\n  a: [b]\n",
            "line 2: unknown setting `alias`. Did you mean 'aliases'",
        ),
        ("aliases:\n  a: [x]\n  a: [y]\n", "line 3: `a` appears twice"),
        ("aliases:\n  a: [x]\n  b: [X]\n", "'X' stands for both 'a' and 'b'"),
        ("subject: a: b\n", "line 1: not valid YAML"),
        ("a: &a [*a]\n", "passes the limit"),
    ],
)
def test_schema_errors(content, message):
    with pytest.raises(InputError, match=message):
        Schema.of(write("s.yaml", content))


def test_the_demo_set_is_as_described():
    folder = bundled("datasets") / "demo"
    posts, schema = Dataset.read(folder / "posts.jsonl").posts, Schema.of(folder / "schema.yaml")
    normal = Normaliser(schema.aliases).normal
    themed = {normal(phrase) for theme in schema.themes.values() for phrase in theme.keyphrases}
    assert len(posts) == 100 and len(schema.themes) == 5
    assert all(20 <= len(post.content.split()) <= 250 for post in posts)
    assert all(post.metadata["source"] == "synthetic, model-labelled" for post in posts)
    assert {normal(phrase) for post in posts for phrase in post.gold} <= themed


def test_utf_8_that_starts_with_megabytes_of_ascii_is_not_garbled():
    rows = [f"{n},{'plain words ' * 1000}" for n in range(1500)]
    Path("posts.csv").write_text("\n".join(["id,text", *rows, "last,café"]), "utf-8")
    assert Dataset.read("posts.csv").posts[-1].text == "café"
