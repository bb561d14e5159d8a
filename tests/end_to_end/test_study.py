"""A whole study, in which each step takes the output of the one before it as it is."""

import csv
import json
import random
from pathlib import Path

import pytest

import harness
from tests.support.files import WORDS, read_jsonl, write
from tests.support.review_pages import ask
from tests.support.server import Answer

THEMES = {"nausea": "effects", "insomnia": "effects", "methadone": "drugs", "kratom": "drugs"}
SCHEMA = "themes: {effects: [nausea, insomnia], drugs: [methadone, kratom]}"
POSTS, LABELLED = 160, 48


def true_phrases(text):
    return [phrase for phrase in THEMES if phrase in text]


def model_phrases(text):
    """The model never finds insomnia, and takes toast for a keyphrase."""
    return [phrase for phrase in ("nausea", "methadone", "kratom", "toast") if phrase in text]


def read_table(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_table(name, rows):
    with Path(name).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(rows)


def write_export():
    """It has a repost and a deleted post besides."""
    chance, texts = random.Random(0), []
    for _ in range(POSTS):
        words = [*chance.sample(WORDS, 6), *chance.sample([*THEMES, "toast"], 2)]
        texts.append(" and ".join(chance.sample(words, len(words))))
    rows = [
        {"Post ID": 1450000000000000000 + n, "Author": f"writer{n // 2}", "Text": text}
        for n, text in enumerate([*texts, texts[0], "[removed]"])
    ]
    write_table("export.csv", rows)


def label_first_gold():
    harness.export_suggestions("suggested.jsonl", "order.jsonl", "doccano", sample=LABELLED)
    with harness.serve_labelling("suggested.jsonl", "gold.jsonl", by="ann") as page:
        for position, post in enumerate(read_jsonl("order.jsonl")):
            phrases = [{"text": phrase} for phrase in true_phrases(post["text"])]
            ask(page, "finish", by="ann", position=position, phrases=phrases)


def test_from_an_export_to_a_paper(cli, server):
    def command(line):
        return cli(*line.split())

    server.script = lambda seen: Answer(json.dumps({"keyphrases": model_phrases(seen.last)}))
    model = f"--schema {write('schema.yaml', SCHEMA)} --model direct/m --api-base {server.url}"
    write_export()
    curating = command("data curate export.csv --dedupe --pseudonyms --out posts.jsonl")
    assert f"Kept {POSTS} of {POSTS + 2}" in curating.stderr

    command("extract posts.jsonl --baseline tfidf --schema schema.yaml --out suggested.jsonl")
    label_first_gold()
    texts = [post["text"] for post in read_jsonl("gold.jsonl")]
    gold, toast, insomnia = (
        sum(len(true_phrases(text)) for text in texts),
        sum("toast" in text for text in texts),
        sum("insomnia" in text for text in texts),
    )
    hits = gold - insomnia

    grid = "--prompt few-shot --examples 1 --examples 2 --match exact"
    sweep = command(f"run --data gold.jsonl {model} {grid} --out sweep --json").json
    assert sweep["scored_posts"] == LABELLED
    f1 = 2 * hits / (gold + hits + toast)
    assert [score["f1"] for score in sweep["scores"]] == pytest.approx([f1, f1])
    assert [effect["effect"] for effect in sweep["effects"]] == [0]

    blind_spots = command("audit sweep --table blind-spots --json").json["rows"]
    assert {(row["phrase"], row["missed"]) for row in blind_spots} == {("insomnia", insomnia)}

    command("review sweep --sample 100 --sheet errors.csv")
    write_table("errors.csv", [row | {"verdict": "correct"} for row in read_table("errors.csv")])
    judged = command("audit sweep --judgements errors.csv --table judged --json").json["rows"][0]
    assert judged["judged_precision"] == 1
    assert judged["judged_recall"] == pytest.approx((hits + toast) / (gold + toast))

    search = harness.optimize(data="gold.jsonl", schema="schema.yaml", out="best", workers=1)
    assert search.chosen == "dictionary"
    assert harness.load_run(search).summary.scores[0].f1 == 1

    command("extract posts.jsonl --run sweep --out phrases.jsonl")
    command("insights phrases.jsonl --draw sample.csv --size 80")
    sample = read_table("sample.csv")
    for row in sample:
        themes = {THEMES[phrase] for phrase in true_phrases(row["text"])}
        row |= {"id": "1.45E+18"} | {theme: int(theme in themes) for theme in THEMES.values()}
    write_table("sample.csv", sample)
    estimating = "insights phrases.jsonl --labelled sample.csv --theme effects --paper corpus"
    [effects] = command(f"{estimating} --json").json["rows"]
    corpus = [post["text"] for post in read_jsonl("posts.jsonl")]
    true_share = sum("nausea" in text or "insomnia" in text for text in corpus) / POSTS
    assert effects["extracted"] == pytest.approx(sum("nausea" in text for text in corpus) / POSTS)
    assert effects["labelled"] == 80
    assert effects["extracted"] < effects["low"] < true_share < effects["high"]

    methods = (harness.write_paper(search, "systems") / "methods.md").read_text()
    assert "chosen by an automatic search, which scored 4 systems" in methods
    assert f"Of {POSTS + 2} posts that were read" in Path("corpus/methods.md").read_text()
    for file in (*Path("systems").glob("*.md"), *Path("corpus").glob("*.md")):
        assert not any(private in file.read_text() for private in ("writer1", *corpus))
