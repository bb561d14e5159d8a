"""Annotation tools' exports and public sets' layouts, each with the gold that its makers meant."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness import Dataset, InputError, Keyphrase, Layout
from tests.support.files import WORDS, jsonl, read_jsonl, write

TEXT = "Cold sweats after my subs"
TOKENS = TEXT.split()
BIO = ["B-EFFECT", "I-EFFECT", "O", "O", "B-DRUG"]
SPANS = (Keyphrase("Cold sweats", "EFFECT", 0, 11), Keyphrase("subs", "DRUG", 21, 25))


def gold(path, layout=None):
    return [None if post.keyphrases is None else post.gold for post in Dataset.read(path, layout)]


def classes(path, column):
    return [post.metadata.get(column) for post in Dataset.read(path, Layout().for_labels([column]))]


def test_the_shared_cases(shared):
    for case in read_jsonl(shared / "cases/files.jsonl"):
        posts = Dataset.read(shared / "cases/files" / case["file"])
        assert [{"text": p.text, "keyphrases": p.gold} for p in posts.labelled()] == case["posts"]
        assert len(posts) == len(case["posts"])


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "tokens": TOKENS, "tags": BIO},
        {"text": TEXT, "labels": BIO},
        {"text": TEXT, "tags": ["EFFECT", "EFFECT", "O", "O", "DRUG"]},
        {"text": TEXT, "tags": "EFFECT EFFECT O O DRUG"},
        {"text": TEXT, "tags": ["b-EFFECT", "i-EFFECT", "o", "o", "b-DRUG"]},
        {"text": TEXT, "labels": " ".join(BIO)},
        {"text": TEXT, "labels": ",".join(BIO)},
        {"tokens": TOKENS, "ner_tags": BIO},
        {"Tokens": str(TOKENS), "NER Tags": str(BIO)},
        {"tokens": TOKENS, "tags": [1, 2, 0, 0, 3], "ner_tags": BIO},
        {"tokens": TOKENS, "labels": ["EFFECT", "EFFECT", "", "", "DRUG"]},
        {"document": TOKENS, "doc_bio_tags": ["B-EFFECT", "L-EFFECT", "O", "O", "U-DRUG"]},
    ],
)
def test_a_tag_for_each_token_marks_spans(record):
    [post] = Dataset.read(jsonl("a.jsonl", [record]))
    assert (post.text, post.keyphrases, post.metadata) == (TEXT, SPANS, {})


@pytest.mark.parametrize("phrases", [["B-12", "L-theanine"], ["O"], ["E-cigarette"], ["I-95", "B"]])
def test_phrases_that_look_like_tags_stay_phrases(phrases):
    assert gold(jsonl("a.jsonl", [{"text": "two words", "tags": phrases}])) == [phrases]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"tokens": ["a", "b"], "tags": [0, 1]}', "tags are numbers"),
        ("a.jsonl", '{"text": "a b c", "tags": [0, 1, 0]}', "tags are numbers"),
        ("a.csv", 'text,tags\na b c.,"[0, 1, 0, 0]"', "tags are numbers"),
        ("a.csv", "text,tags\na b c,0 1 0", "tags are numbers"),
        (
            "a.jsonl",
            '{"text": "😩吃药后头痛又失眠了", "label": [[5, 7, "X"]]}',
            "as one character or as two",
        ),
        (
            "a.jsonl",
            '{"text": "it’s café: leg cramps now and more", "label": [[14, 24, "X"]]}',
            "cut through words",
        ),
        ("a.jsonl", '{"text": "bad leg cramps now", "label": [[4, 13, "X"]]}', "cut through words"),
        ("a.jsonl", '{"text": "a b c", "tags": ["O", "B-X"]}', "2 BIO tags for 3 tokens"),
        ("a.jsonl", '{"text": "on subs", "tags": [["subs", "DRUG"]]}', "words of one keyphrase"),
        ("a.csv", "text,tag\non,O\nsubs,B-DRUG\n", "one token and its BIO tag"),
        ("a.conll", "on O O\nsubs B-X B-X\n", "gold and predicted"),
    ],
)
def test_what_cannot_be_read_without_a_guess(name, content, message):
    with pytest.raises(InputError, match=message):
        Dataset.read(write(name, content))


def test_blood_types_are_phrases():
    posts = [{"text": text, "tags": ["O", "B"]} for text in ("blood type O or B", "O B")]
    assert gold(jsonl("a.jsonl", posts)) == [["O", "B"]] * 2


def test_tags_with_no_outside_token_are_known_by_their_column():
    posts = [{"text": "dry throat", "tags": ["ADR", "ADR"]}, {"text": "I am ok", "tags": ["O"] * 3}]
    assert gold(jsonl("a.jsonl", posts)) == [["dry throat"], []]


def test_class_numbers_are_not_tags():
    path = jsonl("a.jsonl", [{"text": "Thank you", "labels": [0, 15]}])
    assert gold(path) == [["0", "15"]]
    path = jsonl("b.jsonl", [{"text": "a b c", "labels": [0, 1, 0]}])
    assert classes(path, "labels") == [[0, 1, 0]]


def test_offsets_in_bytes_are_refused_though_most_posts_are_ascii():
    plain = [{"text": "leg cramps", "label": [[4, 10, "X"]]}] * 9
    shifted = {"text": "it’s leg cramps again", "label": [[11, 17, "X"]]}
    with pytest.raises(InputError, match=r"line 10.*not bytes"):
        gold(jsonl("a.jsonl", [*plain, shifted]))


def test_an_occasional_cut_word_is_read_and_reported():
    posts = [{"text": "é headaches", "label": [[2, end, "X"]]} for end in (11, 11, 10)]
    assert gold(path := jsonl("a.jsonl", posts)) == [["headaches"], ["headaches"], ["headache"]]
    assert harness.check(path).warnings["spans that cut a word"] == ["3: 'headache'"]


def test_a_korean_span_may_leave_out_a_particle():
    assert gold(jsonl("a.jsonl", [{"text": "두통이 심해요", "label": [[0, 2, "X"]]}])) == [["두통"]]


def test_the_text_of_one_span_settles_the_unit():
    spans = [{"start": 5, "end": 7, "text": "头痛"}, [8, 10, "X"]]
    path = jsonl("a.jsonl", [{"text": "😩吃药后头痛又失眠了", "label": spans}])
    assert gold(path) == [["头痛", "失眠"]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["pain#sleep", "pain", ""], [["pain", "sleep"], "pain", []]),
        (["FOOD#PRICE", "FOOD#TASTE", ""], ["FOOD#PRICE", "FOOD#TASTE", ""]),
        (["C#", "C", ""], ["C#", "C", ""]),
    ],
)
def test_classes_in_a_doccano_table(cells, expected):
    rows = [f"{number},{WORDS[number]},{cell}" for number, cell in enumerate(cells)]
    assert classes(write("a.csv", "\n".join(["id,text,label", *rows])), "label") == expected


def test_a_span_with_a_gap_is_in_its_post():
    Path("set").mkdir()
    write("set/1.txt", "pain in my back")
    write("set/1.ann", "T1\tADR 0 4;11 15\tpain back \n")
    assert gold("set") == [["pain back"]]
    assert harness.check("set").absent_share == 0


@pytest.mark.parametrize(
    ("content", "text", "phrases"),
    [
        ("bad B-X\n\u00a0 I-X\nback I-X\n\tO\nnow O\n", "bad back now", ["bad back"]),
        ("I PRP B-NP O\ntook VBD B-VP O\nsubs NNS B-NP B-DRUG\n", "I took subs", ["subs"]),
        ("subs\tO\tB-DRUG\nitch\tB-EFFECT\tO\n", "subs itch", ["subs", "itch"]),
        ("# a comment\n1\ton\tO\n2\tNew York\tB-LOC\n", "on New York", ["New York"]),
        ("吃 O\nV B-D\nC I-D\n后 O\n恶 B-S\n心 I-S\n", "吃VC后恶心", ["VC", "恶心"]),
        ("ate O\nsome O\n寿司 B-F\n", "ate some 寿司", ["寿司"]),
    ],
)
@pytest.mark.parametrize("name", ["a.conll", "a.tsv"])
def test_conll(name, content, text, phrases):
    [post] = Dataset.read(write(name, content))
    assert (post.text, post.gold) == (text, phrases)
    assert [text[span.start : span.end] for span in post.keyphrases] == phrases


def test_phrases_as_token_lists_and_with_other_scripts_separators():
    lists = {"text": TEXT, "keyphrases": [["cold", "sweats"], ["subs"]]}
    assert gold(jsonl("a.jsonl", [lists])) == [["cold sweats", "subs"]]
    for separator in "；，、｜،؛":
        assert gold(write("a.csv", f"text,tags\nx,恶心{separator}便秘\n")) == [["恶心", "便秘"]]


def units(text):
    return len(text.encode("utf-16-le")) // 2


@given(
    st.lists(st.sampled_from([*WORDS[:5], "😴", "🤢🤢", "é", "\n"]), max_size=12),
    st.sampled_from([len, units]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_offsets_in_any_unit_mark_the_same_words(before, count, line_end):
    def record(prefix):
        start = count(prefix)
        text = f"{prefix}restlessness at night".replace("\n", line_end)
        return {"text": text, "label": [[start, start + 12, "X"]]}

    path = jsonl("a.jsonl", map(record, [" ".join([*before, ""]), "😴 so\n", "😴 "]))
    for post in Dataset.read(path):
        [span] = post.keyphrases
        assert span.text == post.text[span.start : span.end] == "restlessness"


@pytest.mark.parametrize(("start", "phrase"), [(2, "恶心"), (1, "点恶")])
def test_the_rest_of_the_file_decides_a_post_that_fits_both_units(start, phrase):
    unclear = {
        "text": "😴有点恶心了吧",
        "label": [[4 if start == 2 else 2, 6 if start == 2 else 4, "X"]],
    }
    clear = {"text": "😴itch again", "label": [[start, start + 4, "X"]]}
    assert gold(jsonl("a.jsonl", [unclear, clear])) == [[phrase], ["itch"]]


def task(*results, key="annotations"):
    return {"data": {"text": TEXT}, key: [{"result": list(result)} for result in results]}


SUBS = {"start": 21, "end": 25, "text": "subs", "labels": ["DRUG"]}
REGION = {"from_name": "ner", "value": SUBS}


def choice(name):
    return {"from_name": "stance", "value": {"choices": [name]}}


def typed(control, *entries):
    return {"from_name": control, "value": {"text": list(entries)}}


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        ([task([choice("For")]), task([REGION, choice("For")])], [[], ["subs"]]),
        ([task([choice("For")])], [None]),
        ([task([REGION], key="completions")], [["subs"]]),
        ([task([REGION, {"value": {"start": 21, "end": 25, "text": ["unsure"]}}])], [["subs"]]),
        ([task([REGION, {"value": {"start": 21, "end": 25, "text": "subs", "choices": ["a"]}}])], [["subs"]]),
        ([task([typed("answer", "subs", "sweats"), typed("notes", "hard one")])], [["subs", "sweats"]]),
        ([task([typed("why", "hard one")]), task([REGION, typed("more_keyphrases", "taper")])], [[], ["subs", "taper"]]),
    ],
)  # fmt: skip
def test_label_studio_gold(tasks, expected):
    assert gold(write("a.json", json.dumps(tasks))) == expected


def test_label_studio_choices_are_classes(cli):
    votes = [
        ("For", "For", "Against, mostly"),
        ("Against, mostly",) * 2,
        ("For", "Against, mostly"),
    ]
    tasks = [task(*([choice(name)] for name in names)) for names in votes]
    path = write("a.json", json.dumps(tasks))
    assert classes(path, "stance") == [["For"], ["Against, mostly"], None]
    assert harness.agree(path).jaccard == pytest.approx((1 / 3 + 1 + 0) / 3)
    jsonl("p.jsonl", [{"id": n, "label": "For"} for n in (1, 2)])
    run = cli("run", "--data", path, "--label", "stance", "--predictions", "p.jsonl", "--json")
    assert run.json["scores"][0]["f1"] == 0.5


def test_label_studio_short_form():
    spans = json.dumps([SUBS]).replace('"', '""')
    header = "id,text,annotator,annotation_id,drugs,label\n"
    path = write("a.csv", f'{header}1,none,1,1,,For\n2,{TEXT},1,2,"{spans}",Against\n3,new,,,,\n')
    assert gold(path) == [[], ["subs"], None]
    assert gold(write("upper.csv", path.read_text().replace(header, header.upper()))) == gold(path)
    with pytest.raises(InputError, match="list of spans"):
        gold(write("cut.csv", path.read_text().replace("}]", "")))
    path = write("b.csv", f"{header}1,a,1,1,,For\n1,a,2,2,,Against\n1,a,3,3,,Against\n")
    assert (gold(path), classes(path, "label")) == ([None], ["Against"])
    assert Dataset.read(path).posts[0].metadata["label"] == "Against"


def prodigy(*tasks):
    return jsonl("a.jsonl", [{"text": f"t{n}", "_task_hash": n} | t for n, t in enumerate(tasks)])


def test_prodigy_choices():
    options = {"options": [{"id": 1, "text": "sleep"}, {"id": "pain", "text": "In pain"}]}
    answers = [("accept", [1, "pain"]), ("accept", []), ("ignore", [1])]
    path = prodigy(*(options | {"answer": a, "accept": chosen} for a, chosen in answers))
    assert gold(path) == classes(path, "accept") == [["sleep", "pain"], [], None]
    assert [post.metadata for post in Dataset.read(path)] == [{}] * 3


def test_prodigy_rejects_are_negatives():
    path = prodigy(*({"label": "PAIN", "answer": a} for a in ("accept", "reject", "ignore")))
    assert classes(path, "label") == [["PAIN"], [], None]
    assert classes(path, "PAIN") == [True, False, None]
    assert gold(path) == [None] * 3
    spans = [{"start": 0, "end": 1, "answer": "reject"}, {"start": 1, "end": 2, "answer": "accept"}]
    assert gold(prodigy({"spans": spans, "answer": "accept"})) == [["0"]]


def test_prodigy_counts_the_answers_about_each_label_apart():
    answers = [("a", "ITCH", "reject"), ("a", "PAIN", "accept"), ("a", "SLEEP", "reject")]
    answers += [("b", "ITCH", "accept"), ("c", "ITCH", "accept")]
    path = prodigy(
        *(
            {"text": "x", "_annotator_id": who, "label": label, "answer": answer}
            for who, label, answer in answers
        )
    )
    assert classes(path, "label") == [["ITCH", "PAIN"]]
    assert classes(path, "SLEEP") == [False]


def test_doccano_negatives_are_kept():
    path = jsonl("a.jsonl", [{"text": "a", "label": []}, {"text": "b", "label": ["pain"]}])
    assert [(p.keyphrases, p.metadata) for p in Dataset.read(path)] == [
        (None, {"label": []}),
        (None, {"label": ["pain"]}),
    ]


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("label", {"label": ["pain"]}, {"label": []}),
        ("label", {"label": "pain", "answer": "accept"}, {"label": "pain", "answer": "reject"}),
        ("accept", {"accept": ["pain"], "answer": "accept"}, {"accept": [], "answer": "accept"}),
    ],
)
def test_negatives_count_against_a_system_that_always_says_yes(cli, column, yes, no):
    jsonl("a.jsonl", [{"text": WORDS[n]} | row for n, row in enumerate([no, yes, no, no])])
    jsonl("p.jsonl", [{"id": n, "keyphrases": ["pain"]} for n in range(1, 5)])
    run = cli("run", "--data", "a.jsonl", "--label", column, "--predictions", "p.jsonl", "--json")
    assert run.json["scores"][0]["precision"] == 0.25


def test_a_label_column_is_kept_as_written():
    path = write("a.csv", 'text,labels\na,"Pain, chronic"\n')
    assert classes(path, "labels") == ["Pain, chronic"]


def test_spacy_pairs():
    pairs = [[TEXT, {"entities": [[0, 11, "EFFECT"], [21, 25, "DRUG"]]}], ["ok", {"entities": []}]]
    wrapped = {"classes": ["DRUG"], "annotations": [*pairs, None]}
    files = jsonl("a.jsonl", pairs), write("b.json", json.dumps(pairs)), jsonl("c.json", [wrapped])
    for path in files:
        assert [post.keyphrases for post in Dataset.read(path)] == [SPANS, ()]


def test_a_discontinuous_brat_span_passes_the_check():
    write("set/1.txt", "my legs really ache")
    write("set/1.ann", "T1\tEFFECT 3 7;15 19\tlegs ache\n")
    assert gold("set") == [["legs ache"]] and not harness.check("set").errors
    write("set/1.ann", "T1\tEFFECT 3 7;8 14\tlegs ache\n")
    assert harness.check("set").errors


@pytest.mark.parametrize("key", ["keys/1.key", "keys/1.txt"])
def test_only_posts_are_read_from_a_folder(key):
    for name in ("docs/1.txt", "docs/.old/1.txt", "__MACOSX/docs/1.txt", "notes.txt", "lan.txt"):
        write(Path(".hidden/set", name), TEXT)
    write(Path(".hidden/set", key), "subs")
    assert [(p.id, p.gold) for p in Dataset.read(".hidden/set")] == [("1", ["subs"])]


def test_line_parallel_files():
    write("set/train_src.txt", f"Day 3 <eos> {TEXT}\r\nok\r\n\r\n")
    write("set/train_trg.txt", "subs;<peos>;withdrawal, mild\r\n\r\n")
    write("set/valid.src", "more")
    write("set/valid.tgt", "a;b")
    assert [(p.title, p.text, p.split, p.gold) for p in Dataset.read("set")] == [
        ("Day 3", TEXT, "train", ["subs", "withdrawal, mild"]),
        ("", "ok", "train", []),
        ("", "more", "dev", ["a", "b"]),
    ]
    write("set/valid.tgt", "a\nb\n")
    with pytest.raises(InputError, match="only one of them has a line 2"):
        Dataset.read("set/valid.src")
