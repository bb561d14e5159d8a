"""What `curate` takes out of a post, and what it must leave."""

import json

import pytest

import harness
from harness import Keyphrase, Post
from tests.support.files import jsonl, write


def curated(text, **settings):
    [post] = harness.curate([Post(id="1", text=text)], **settings)
    return post.text


@pytest.mark.parametrize(
    "number",
    ["202-555-0143", "(202) 555-0143", "(202)555-0143", "202.555.0143", "202 555 0143", "2025550143",
     "1-202-555-0143", "+1 (202) 555-0143", "+12025550143", "202–555–0143", "202-5550143", "555-123-4567",
     "+44 20 7946 0958", "+44 (0)20 7946 0958", "020 7946 0958", "07700 900123", "07700900123",
     "0044 20 7946 0958", "06 39 98 12 34", "06.39.98.12.34", "+49 30 23125123", "030/23125123",
     "(02) 5550 1234", "0491 570 156", "98765 43210", "+91-98765-43210", "13800138001", "138 0013 8001"],
)  # fmt: skip
def test_phone_numbers_are_replaced(number):
    assert curated(f"I am on {number}. Took 8 mg") == "I am on [phone]. Took 8 mg"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("text me at 555-0143 later", "text me at [phone] later"),
        ("Code: +1(202) -555- 0143", "Code: [phone]"),
        ("Text 202.555 . 0143", "Text [phone]"),
        ("Tel: 612 345 678", "Tel: [phone]"),
        ("202-555-0143 24 hours a day", "[phone] 24 hours a day"),
        ("202-555-0143/202-555-0178", "[phone]/[phone]"),
        ("try +44 20 7946 0958 2 mg helped", "try [phone] 2 mg helped"),
        ("电话13800138001谢谢", "电话[phone]谢谢"),
    ],
)
def test_phone_numbers_in_context(text, expected):
    assert curated(text) == expected


@pytest.mark.parametrize(
    "address",
    ["jo [at] example [dot] com", "jo[at]example[dot]com", "jo (at) example (dot) co (dot) uk",
     "jo {AT} example.se", "jo at example dot com", "jo AT example DOT org", "jo @ example . com",
     "jo@example [dot] com", "jo [dot] li [at] mail [dot] example [dot] se", "jo.li at gmail.com",
     "jo_99@gmail", "jo [at] gmail", "jo_at_example_dot_com", "jo @ example.com", "jo@gmail.com",
     "jo@gmail.se", "jo@yahoo-inc.com", "jo@example[.]com", "jo＠example.com", "jo at example.com", "jo at yahoo.com"],
)  # fmt: skip
def test_e_mail_addresses_are_replaced_however_spelt(address):
    assert curated(f"Write to {address} any time.") == "Write to [user] any time."


@pytest.mark.parametrize(
    "text",
    ["went 300-600-1200 over a month", "took 150 300 1200", "120 240 1080 mg", "16 12 8 6 4 2 1 0.5 0.25",
     "0.5 0.25 0.125 0.0625", "8-6-4-2-1-0", "on 2024-01-15 10:30", "01.02.2024 10 tablets", "01/02/2024 0830",
     "from 01-02-2024 - 03-04-2024", "2019-2020-2021", "dosed at 0800 1200 1600", "0830 1245 1610", "BP 120/80 135/90 118/76",
     "NDC 0378-8765-93", "lot number 4471029385", "PMID 31234567", "NCT01234567", "$1,234,567,890",
     "1000000 IU", "viral load 2500000000", "epoch 1704067200", "call 911 or 988", "call on 2024-01-15",
     "+2 +4 +8 mg", "weights 182 179 176 171", "ISBN 978-0-306-40615-7", "3.14159265358", "+1 2024-01-15",
     "2 mg @ 8.30 and 1 @ night. Come on", "a red spot at the dot on my arm", "good at yahoo answers",
     "bought at walgreens.com", "I work at yahoo.com now", "look at the dot com bubble", "got b12 at walgreens.com", "cell 4500-11000 is normal"],
)  # fmt: skip
def test_doses_dates_and_codes_stay(text):
    assert curated(text) == text


def test_names_can_be_kept():
    text = "202-555-0143 or jo [at] example [dot] com"
    assert curated(text, keep=["names"]) == text


def test_gold_and_metadata_lose_their_numbers_too():
    gold = [Keyphrase("555-0143", "x", 5, 13), Keyphrase("subs", "x", 18, 22)]
    about = {
        "Phone Number": 2025550143,
        "note": "202-555-0143",
        "phone_use": "high",
        "parent": "2025550143",
    }
    [post] = harness.curate(
        [Post(id="1", text="call 555-0143 for subs", keyphrases=gold, metadata=about)]
    )
    assert post.keyphrases == (Keyphrase("[phone]", "x", 5, 12), Keyphrase("subs", "x", 17, 21))
    assert post.metadata == {"note": "[phone]", "phone_use": "high", "parent": "2025550143"}


def test_contacts_in_other_fields_and_in_ids():
    about = {"contact": 4155550132, "contact2": "4155550132", "phone_1": "x", "contacted": 3}
    posts = [Post(id=name, text="hi", metadata=about) for name in ("jo@example.com", "run@2")]
    first, second = harness.curate(posts)
    assert (first.id, second.id) == ("[post 1]", "run@2")
    assert first.metadata == {"contact": "[phone]", "contact2": "[phone]", "contacted": 3}


def test_annotators_lose_their_addresses_and_stay_apart(cli):
    rows = ["1,a,jo@uni.edu,x", "1,a,al@uni.edu,y", "2,b,al@uni.edu,z", "2,b,rater3,z"]
    path = write("a.csv", "\n".join(["id,text,annotator,tags", *rows]))
    printed = cli("data", "curate", path).stdout
    assert [json.loads(line)["annotations"] for line in printed.splitlines()] == [
        {"[annotator 1]": ["x"], "[annotator 2]": ["y"]},
        {"[annotator 2]": ["z"], "rater3": ["z"]},
    ]
    files = [write(f"{name}@uni.edu.csv", "id,text,tags\n1,a,x\n") for name in ("jo", "al")]
    assert "uni.edu" not in cli("data", "curate", *files).stdout


@pytest.mark.parametrize(
    "dump",
    [
        lambda: jsonl("a.jsonl", [{"body": t, "_meta": {"was_deleted_later": t == "gone"}} for t in ("gone", "here")]),
        lambda: write("a.csv", "body,_meta.was_deleted_later\ngone,TRUE\nhere,FALSE\n"),
        lambda: write("a.csv", "body,_meta\ngone,{'was_deleted_later': True}\nhere,\n"),
    ],
)  # fmt: skip
def test_posts_that_were_deleted_after_collection_are_dropped(cli, dump):
    assert [post.text for post in harness.curate(dump())] == ["here"]
    assert len(list(harness.curate(dump(), keep=["deleted"]))) == 2
    cli("data", "convert", dump(), "--out", "converted.csv")
    assert [post.text for post in harness.curate("converted.csv")] == ["here"]


def test_a_dump_keeps_the_marks_that_guard_against_leaks():
    marks = {"system": "s", "status": "ok", "trained_on": True, "judged_test_post": True}
    dump = {"text": "a b", "subreddit": "x", "created_utc": 1, "permalink": "/r/x", "ups": 3}
    [post] = harness.curate(jsonl("out.jsonl", [dump | marks]))
    assert post.metadata == {"subreddit": "x", "created_utc": 1} | marks


def test_a_phone_number_is_taken_out_of_an_extractions_wordings():
    posts = [Post(id="1", text="I am on 2025550143 after 2024")]
    harness.extract(posts, "out.jsonl", system=lambda text: ["2025550143", "2024"])
    [post] = harness.curate("out.jsonl")
    assert [wording["text"] for wording in post.metadata["wordings"]] == ["[phone]", "2024"]
    assert "2025550143" not in json.dumps(post.record())
