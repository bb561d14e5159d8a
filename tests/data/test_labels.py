"""Class labels keep their signs and their commas, and imported ones are read as they were meant."""

import csv

import pytest

import harness
from harness.tasks.registry import task_for
from tests.support.files import jsonl, write


def table(name, column, cells):
    with write(name, "").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("id", "text", column), *((n, f"post {n}", cell) for n, cell in enumerate(cells))]
        )
    return name


def scored(gold, predicted, column="kind", **settings):
    predictions = jsonl("theirs.jsonl", ({"id": n, "label": p} for n, p in enumerate(predicted)))
    data = table("posts.csv", column, gold)
    return harness.run(data=data, label=column, predictions=predictions, **settings)


@pytest.mark.parametrize("labels", [("-1", "1"), ("-", "+"), ("A-", "A+"), ("-1.0", "1.0")])
def test_reversed_signs_are_all_wrong(labels):
    gold = labels * 3
    assert scored(gold, gold[::-1]).summary.scores[0].f1 == 0
    assert scored(gold, gold).summary.scores[0].f1 == 1
    rows = (
        {"id": n, "text": f"post {n}", "annotations": {"a": [first], "b": [second]}}
        for n, (first, second) in enumerate(zip(gold, gold[::-1], strict=True))
    )
    assert harness.agree(jsonl("both.jsonl", rows)).kappa == pytest.approx(-1)


def test_a_number_is_one_label_however_it_is_written():
    assert scored(["-1.0", "2.0", "1.0"], [-1, 2.0, "+1"]).summary.scores[0].f1 == 1


@pytest.mark.parametrize(
    ("reply", "labels"),
    [("Answer: -1", ("-1",)), ("It is 1.", ("1",)), ("I would say \u22121 here", ("-1",)), ("0.1", ()), ("1.5", ())],
)  # fmt: skip
def test_a_reply_keeps_its_sign(reply, labels):
    schema = harness.Schema(labels=dict.fromkeys(("-1", "0", "1"), ""), answer="one")
    assert task_for(schema, "en").parse(reply, "stop").keyphrases == labels


@pytest.mark.parametrize("column", ["kind", "labels"])
@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["Pain, chronic", "Pain, acute", "Nausea"], ["Nausea", "Pain, acute", "Pain, chronic"]),
        (["Pain, chronic", "Pain", "Nausea"], ["Nausea", "Pain", "Pain, chronic"]),
        (["Pain, chronic; Nausea", "Pain, chronic", "Pain, acute"], ["Nausea", "Pain, acute", "Pain, chronic"]),
        (["pain, sleep", "sleep", "cost, pain"], ["cost", "pain", "sleep"]),
    ],
)  # fmt: skip
def test_a_comma_in_a_name_does_not_split_it(column, cells, labels):
    run = scored(cells, cells, column)
    assert [row["label"] for row in run.summary.labels] == labels
    assert run.summary.scores[0].f1 == 1


def test_an_unclear_comma_is_asked_about():
    cells = ["pain, sleep", "pain"]
    with pytest.raises(harness.InputError, match="--separator"):
        scored(cells, cells)
    assert len(scored(cells, cells, columns={"separator": "comma"}).summary.labels) == 2


@pytest.mark.parametrize(
    "predicted", [[0.97, 0.03, 0.5, 0.2], ["0,97", "0,03", "1", "1e-3"], [1, -1, 1, -1], [True, "no", "Yes", 0.0]]
)  # fmt: skip
def test_imported_probabilities_and_signs(predicted):
    [score] = scored([1, 0, 1, 0], predicted).summary.scores
    assert (score.hits, score.spurious, score.missed) == (2, 0, 0)


@pytest.mark.parametrize("predicted", [[1, -1, 0, 0], [2.5, -0.3, 1, 0]])
def test_other_numbers_are_refused(predicted):
    with pytest.raises(harness.InputError, match="neither yes nor no"):
        scored([1, 0, 1, 0], predicted)


@pytest.mark.parametrize("reply", ["Answer: 0.97", "-1", '{"answer": 0.97}'])
def test_a_models_number_is_no_verdict(reply):
    schema = harness.Schema(labels={"taper": ""}, answer="binary")
    assert task_for(schema, "en").parse(reply, "stop").status == "unparseable"


def test_the_separator_applies_to_predictions():
    data = write("posts.csv", "id,text,keyphrases\n1,one,a/b\n")
    predictions = write("theirs.csv", "id,keyphrases\n1,b/c\n")
    run = harness.run(data=data, predictions=predictions, columns={"separator": "/"})
    assert run.summary.scores[0].f1 == 0.5


def test_the_encoding_applies_to_posts_and_predictions():
    for name in ("posts.csv", "theirs.csv"):
        write(name, "").write_bytes("id,text,keyphrases\n1,ağrı,ağrı\n".encode("cp857"))
    run = harness.run(data="posts.csv", predictions="theirs.csv", encoding="cp857")
    assert run.predictions["theirs"][0][0].keyphrases == ("ağrı",) == tuple(run.posts[0].gold)


@pytest.mark.parametrize(
    ("gold", "predicted"), [([1, -1], [0.97, 0.02]), ([1, 0], ["LABEL_1", "LABEL_0"]), ("ab", [0, 1])]
)  # fmt: skip
def test_imported_labels_that_the_posts_do_not_have_are_refused(gold, predicted):
    with pytest.raises(harness.InputError, match="which the posts do not have"):
        scored(gold, predicted)


@pytest.mark.parametrize("gold", ["+-+-", ["1", "0", "0", "1"], ["a; b", "a", "[]", "b"]])
def test_a_publication_of_labels_scores_the_same(gold):
    run = scored(gold, [gold[0]] * 4)
    again = harness.run(harness.write_report(run, text=False).parent / "experiment.yaml").summary
    assert (again.scores, again.confusion) == (run.summary.scores, run.summary.confusion)
