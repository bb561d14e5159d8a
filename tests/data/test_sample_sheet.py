"""A labelled sample finds its posts after a spreadsheet has saved it."""

import csv
from pathlib import Path

import pytest

import harness
from tests.support.files import WORDS, jsonl, write

SCHEMA = harness.Schema(themes={"sleep": {"keyphrases": ["insomnia"]}})


def corpus(ids, ending=""):
    """Every fourth post is about sleep."""
    records = (
        {
            "id": id_,
            "text": f"{WORDS[n]} and {WORDS[n + 1]} {'insomnia' if n % 4 == 0 else 'toast'}{ending}",
            "keyphrases": ["insomnia" if n % 4 == 0 else "toast"],
        }
        for n, id_ in enumerate(ids)
    )
    return jsonl("corpus.jsonl", records)


def labelled_and_positive(sample):
    [row] = harness.insights("corpus.jsonl", schema=SCHEMA, labelled=sample).rows("prevalence")
    return row["labelled"], row["positive"]


@pytest.mark.parametrize("is_our_sheet", [True, False])
def test_long_ids_that_were_rounded_to_one_number(is_our_sheet):
    ids = [str(1450000000000000000 + n) for n in range(40)]
    harness.insights(corpus(ids, " 😴" * is_our_sheet), schema=SCHEMA).draw("drawn.csv")
    with Path("drawn.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    header = [name for name in rows[0] if is_our_sheet or name != "id_as_text"]
    with Path("saved.csv").open("w", encoding="ascii", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, header, extrasaction="ignore")
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {"id": "1.45E+18", "sleep": int("insomnia" in row["text"])})
    assert labelled_and_positive("saved.csv") == (40, 10)


def test_ids_that_a_spreadsheet_keeps_need_no_second_column():
    harness.insights(corpus(["1", "20", "1f8e7", "p3"]), schema=SCHEMA).draw("drawn.csv")
    assert "id_as_text" not in Path("drawn.csv").read_text()


def test_a_cell_that_is_neither_yes_nor_no_is_named():
    schema = harness.Schema(themes={"sleep": {}, "food": {}})
    sample = write("saved.csv", "id,sleep,food\na,1,0\nb,0,n/a\n")
    with pytest.raises(harness.InputError, match="The post 'b' has 'n/a' under 'food'"):
        harness.insights(corpus("ab"), schema=schema, labelled=sample)
