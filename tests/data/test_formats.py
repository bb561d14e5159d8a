"""The same two posts in every format."""

import gzip
import json
import resource
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import harness
from harness import Dataset, InputError, Keyphrase, Layout, Schema
from harness.runtime.files import zstd
from tests.support.files import jsonl, write

TEXTS = ["Night sweats on subs", "Nothing here"]
RECORDS = [
    {"id": "007", "text": TEXTS[0], "tags": ["night sweats", "NA"]},
    {"id": "008", "text": TEXTS[1], "tags": []},
]
LISTS = [(row["id"], row["text"], row["tags"]) for row in RECORDS]
SPANS = [(Keyphrase("Night sweats", "EFFECT", 0, 12), Keyphrase("subs", "DRUG", 16, 20)), ()]
OFFSETS = [(span.start, span.end, span.theme) for span in SPANS[0]]


def lists(source, **layout):
    return [(p.id, p.text, p.gold) for p in Dataset.read(source, Layout(**layout))]


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_as_pandas_writes_it(orient):
    pd.DataFrame(RECORDS).to_json("posts.json", orient=orient)
    assert lists("posts.json") == LISTS


def test_parquet_frames_and_packed_files():
    frame = pd.DataFrame(RECORDS)
    frame.to_parquet("posts.parquet")
    lines = jsonl("posts.json", RECORDS).read_bytes()
    Path("RS_2024-01.zst").write_bytes(zstd.compress(lines))
    Path("posts.JSONL.gz").write_bytes(gzip.compress(lines))
    for name in ("posts.parquet", "posts.json", "RS_2024-01.zst", "posts.JSONL.gz"):
        assert lists(name) == LISTS
    frame["tags"] = frame["tags"].map(np.array)
    for source in (
        frame,
        frame.set_index("id"),
        pd.read_csv(write("p.csv", frame.to_csv()), dtype=str),
    ):
        posts = harness.run(data=source, baselines="tfidf").posts
        assert [(p.id, p.text, p.gold) for p in posts] == LISTS


def test_a_cut_archive_is_an_error_not_a_shorter_dataset():
    packed = zstd.compress(jsonl("a.jsonl", [{"text": str(n)} for n in range(50_000)]).read_bytes())
    Path("a.zst").write_bytes(packed[: len(packed) // 2])
    with pytest.raises(InputError, match="Cannot read"):
        lists("a.zst")


def test_half_an_emoji_does_not_lose_the_file():
    assert (
        lists(write("a.jsonl", r'{"text": "a\ud83d \ud83d\ude00 \\ud83d"}'))[0][1]
        == "a\ufffd 😀 \\ud83d"
    )


def test_excel():
    rows = [["My posts"], [], ["ID", "Body", "Keywords"], ["007", TEXTS[0], "night sweats; NA"]]
    rows += [[], ["008", TEXTS[1], "[]"]]
    assert lists(workbook("a.xlsx", Notes=[["read me"]], Posts=rows)) == LISTS
    two = workbook("b.xlsx", One=rows, Two=[["id", "text", "tags"], [7, 12, 2024]])
    with pytest.raises(InputError, match=r"several sheets of posts \(One, Two\). Pass --sheet"):
        lists(two)
    assert lists(two, sheet="Two") == [("7", "12", ["2024"])]


def test_paired_text_and_key_files():
    for id, text, tags in LISTS:
        write(f"set/docs/{id}.txt", text)
        write(f"set/keys/{id}.key", "\r\n".join(tags))
    write("set/README.txt", "About this set")
    assert lists("set") == LISTS


def test_one_row_per_phrase():
    rows = f'id,text,keyword\n007,{TEXTS[0]},"sweats, at night"\n008,{TEXTS[1]},[]\n007,{TEXTS[0]},NA\n'
    assert lists(write("a.csv", rows)) == [("007", TEXTS[0], ["sweats, at night", "NA"]), LISTS[1]]


def test_columns_named_by_flags(cli):
    write("a.csv", "key,story,found,text\n1,words,a/b,other\n")
    flags = ["--id-column", "key", "--text-column", "Story", "--keyphrases-column", "found"]
    printed = cli("data", "convert", "a.csv", *flags, "--separator", "/").stdout
    assert json.loads(printed) == {"id": "1", "text": "words", "keyphrases": ["a", "b"]}
    assert (
        "Did you mean 'found'"
        in cli("data", "convert", "a.csv", "--keyphrases-column", "fonud", status=2).stderr
    )
    cli("data", "convert", "a.csv", "--out", "a.csv", status=2)


def brat():
    write("set/1.txt", TEXTS[0])
    write(
        "set/1.ann",
        "T1\tEFFECT 0 12\tNight sweats\nR1\tCause Arg1:T2 Arg2:T1\nT2\tDRUG 16 20\tsubs\n",
    )
    write("set/2.txt", TEXTS[1])
    return write("set/2.ann", "").parent


def conll():
    tagged = "-DOCSTART- -X- O\n\nNight NN B-EFFECT\nsweats NN I-EFFECT\non IN O\nsubs NN I-DRUG\n"
    return write("set.txt", tagged + "\t\nNothing NN O\nhere RB O\n")


def doccano():
    return jsonl("a.jsonl", [{"text": TEXTS[0], "label": OFFSETS}, {"text": TEXTS[1], "label": []}])


def doccano_relations():
    entities = [{"id": 1, "label": t, "start_offset": a, "end_offset": b} for a, b, t in OFFSETS]
    return jsonl(
        "a.jsonl", [{"text": t, "entities": e} for t, e in zip(TEXTS, (entities, []), strict=True)]
    )


def studio_values():
    return [{"start": a, "end": b, "text": TEXTS[0][a:b], "labels": [t]} for a, b, t in OFFSETS]


def label_studio():
    tasks = [
        {"id": n, "data": {"text": text}}
        | {"annotations": [{"completed_by": 1, "result": [{"value": v} for v in values]}]}
        for n, (text, values) in enumerate(zip(TEXTS, (studio_values(), []), strict=True))
    ]
    return write("a.json", json.dumps(tasks, indent=1))


def label_studio_short():
    rows = [
        {"id": n, "text": t, "annotator": 1, "annotation_id": n + 1} for n, t in enumerate(TEXTS)
    ]
    return write("a.json", json.dumps([rows[0] | {"label": studio_values()}, rows[1]]))


def span_rows():
    rows = [f"{TEXTS[0]};{a};{b};{t}" for a, b, t in OFFSETS] + [f"{TEXTS[1]};;;"]
    return write("a.csv", "\n".join(["text;start_offset;end_offset;label", *rows]))


@pytest.mark.parametrize(
    "source", [brat, conll, doccano, doccano_relations, label_studio, label_studio_short, span_rows]
)
def test_span_formats(source):
    posts = Dataset.read(source()).posts
    assert [(post.text, post.keyphrases, post.metadata.get("label")) for post in posts] == [
        (text, spans, None) for text, spans in zip(TEXTS, SPANS, strict=True)
    ]


@pytest.mark.parametrize(
    "content",
    [
        "id,text,annotator,keyphrases\n1,x,rater1,a; b\n1,x,rater2,b\n1,x,rater3,\n",
        "id,text,rater1,rater2,rater3\n1,x,a; b,b,\n",
    ],
)
def test_annotators_in_rows_or_columns(content):
    [post] = Dataset.read(write("a.csv", content))
    assert post.record()["annotations"] == {"rater1": ["a", "b"], "rater2": ["b"]}
    assert (post.gold, post.metadata) == (["a", "b"], {})


def test_a_folder_of_splits():
    write("set/train.csv", "text,tags\na,x\n")
    jsonl("set/val.jsonl", [{"text": "b", "tags": []}])
    assert [(p.text, p.split) for p in Dataset.read("set")] == [("a", "train"), ("b", "dev")]


def test_themes_and_aliases_from_a_spreadsheet():
    expected = Schema(
        themes={"drugs": {"definition": "What is taken", "keyphrases": ["suboxone"]}},
        aliases={"suboxone": ["subs", "NA"]},
    )
    write("a.csv", "Keyphrase;Aliases;Theme;Definition\nsuboxone;subs, NA;drugs;What is taken\n")
    aliases = [["alias", "standard name"], ["subs", "suboxone"], ["NA", "suboxone"]]
    themes = [["theme", "description", "keywords"], ["drugs", "What is taken", "suboxone"]]
    workbook("a.xlsx", Aliases=aliases, Themes=themes)
    write("a.yaml", "themes: a.csv\naliases: a.xlsx\n")
    assert Schema.of("a.csv") == Schema.of("a.xlsx") == Schema.of("a.yaml") == expected


def packed(name, chunk, times):
    with zstd.open(name, "wb") as file:
        for _ in range(times):
            file.write(chunk)
    return name


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "x"
    book.save("far.xlsx")
    return "far.xlsx"


def swollen_workbook():
    with zipfile.ZipFile("big.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(310_000_000))
    return "big.xlsx"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: jsonl("long.jsonl", [{"text": "x" * 2_000_001}]), "at most 2000000 characters"),
        (lambda: write("deep.json", "[" * 1_000_000), "recursion limit"),
        (lambda: packed("line.jsonl.zst", b"x" * 10**7, 200), "passes the limit of 16,000,000"),
        (lambda: packed("line.csv.zst", b"x" * 10**7, 200), "passes the limit of 16,000,000"),
        (lambda: packed("blank.jsonl.zst", b"\n" * 10**7, 200), "blank lines in a row"),
        (lambda: packed("whole.json.zst", b" " * 10**7, 200), "limit of 200,000,000"),
        (lambda: packed("many.zst", b'{"text": "%s"}\n' % (b"x" * 10**6), 2000), "limit of 600 MB"),
        (far_cell, "limit of 10,000,000 cells"),
        (swollen_workbook, "limit of 300 MB"),
    ],
)
def test_input_past_a_limit_is_refused_within_a_gigabyte(process, make, message):
    def one_gigabyte():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    checking = process("data", "check", make(), preexec_fn=one_gigabyte)
    said = checking.communicate()[1]
    assert checking.returncode == 2 and message in said, said


@pytest.mark.parametrize(
    ("name", "posts", "flags"),
    [
        ("opiates", 1977, {}), ("cooking/posts.csv", 2000, {}), ("inspec", 2000, {}),
        ("hal/posts.jsonl", 600, {}), ("suboxone", 5083, {}), ("wnut17/emerging.dev.conll", 1009, {}),
        ("wnut17/wnut17train.conll", 3394, {}), ("scienceie", 50, {}), ("music/annotator1.csv", 227, {}),
        ("music/queries.csv", 600, {"text": "original"}), ("wikinews-fr/posts.jsonl", 100, {}),
    ],
)  # fmt: skip
def test_public_sets_open_as_they_are(shared, name, posts, flags):
    assert len(lists(shared / "data" / name, **flags)) == posts


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,text,keyword\n1,a,x\n,,y\n2,b,\n", [["x", "y"], None]),  # under merged cells
        ("text,keyword,category\na,x; y,food\n", [["x", "y"]]),
        ("text,tags,annotator_notes,annotator_name\na,,unsure,B\n", [None]),
        (
            'text,tags\na,"[\'x\' ""y\'s""]"\nb,"{\'y\', \'x\'}"\nc,set()\n',
            [["x", "y's"], ["x", "y"], []],
        ),
    ],
)
def test_tables_that_could_be_misread(content, expected):
    assert [
        post.record().get("keyphrases") for post in Dataset.read(write("a.csv", content))
    ] == expected


def test_tables_that_cannot_be_read_without_a_guess(cli):
    assert (
        "no heading"
        in cli("data", "convert", write("a.csv", "text,tags,,\na,x,y,z\n"), status=2).stderr
    )
    write("a.tsv", 'id\ttext\ttags\n1\t"so\tx\n2\tb\ty\n3\t5 ft 11"\tz\n')
    assert "--no-quotes" in cli("data", "convert", "a.tsv", status=2).stderr
    assert len(cli("data", "convert", "a.tsv", "--no-quotes").stdout.splitlines()) == 3
    workbook(
        "a.xlsx",
        One=[["text", "tags"], ["a", "x"]],
        Two=[["title", "text", "tags"], ["t", "b", "y"]],
    )
    assert "--sheet" in cli("data", "convert", "a.xlsx", status=2).stderr


def test_splits_from_the_names_of_folders_and_text_files():
    for split in ("train", "test"):
        write(f"brat/{split}/1.txt", split)
        write(f"brat/{split}/1.ann", "")
        write(f"tagged/{split}.txt", f"{split} O\n")
    for name in ("brat", "tagged"):
        assert [(p.text, p.split) for p in Dataset.read(name)] == [
            ("test", "test"),
            ("train", "train"),
        ]
