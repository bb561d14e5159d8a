"""Span scores beside nervaluate and seqeval, and the time that they take.

python -m benchmarks.spans agree PEER_PYTHON DATA
python -m benchmarks.spans time
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import zlib
from dataclasses import replace
from pathlib import Path

import harness
from benchmarks.measure import HARNESS, Inventor, show, timed, write_lines
from harness import Dataset, Keyphrase, Prediction
from harness.scoring.spans import with_offsets

SETTINGS = {"match": "span", "typed": True, "overwrite": True, "resamples": 100}


class Perturbed(harness.System):
    """The gold, with spans dropped, retyped, moved by a word, split and invented."""

    def __init__(self, posts, *, flat):
        """If it is `flat`, no two spans of an answer overlap, as in a tagger's output."""
        self.name, self._flat = "perturbed gold" + ", flat" * flat, flat
        self._gold = {post.id: post.keyphrases for post in posts}
        self._themes = sorted({phrase.theme for post in posts for phrase in post.keyphrases})
        self._random = random.Random(0)

    def predict(self, posts):
        return [Prediction().with_phrases(self._phrases(post)) for post in posts]

    def _phrases(self, post):
        chance, words = self._random, [word.span() for word in re.finditer(r"\S+", post.text)]
        spans = [(*chance.choice(words), chance.choice(self._themes))] * (chance.random() < 0.3)
        for gold in self._gold[post.id]:
            theme = chance.choice(self._themes) if chance.random() < 0.2 else gold.theme
            inside = [word for word in words if gold.start <= word[0] and word[1] <= gold.end]
            longer = next((end for _, end in words if end > gold.end), gold.end)
            changes = [[(gold.start, gold.end)], [], [(gold.start, longer)], inside[-1:], inside]
            [pieces] = chance.choices(changes, weights=(12, 3, 2, 2, 1))
            spans += [(start, end, theme) for start, end in pieces]
        kept = []
        for start, end, theme in spans:
            if not (self._flat and any(start < other.end and other.start < end for other in kept)):
                kept.append(Keyphrase(post.text[start:end], theme, start, end))
        return kept


def as_spans(phrases, post):
    """Distinct spans in reading order. A phrase that is not in the post is put past its end."""
    spans, unplaced = set(), {}
    for phrase in phrases:
        start, end = phrase.start, phrase.end
        if start is None:
            number = unplaced.setdefault(phrase.text, len(unplaced))
            start, end = len(post.content) + 2 + number, len(post.content) + 3 + number
        spans.add((start, end, (phrase.theme or "none").lower()))
    return sorted(spans)


def answered(answer):
    """The mentions of the phrases that make up a located answer."""
    if answer.decided:
        return answer.phrases[: answer.cut]
    kept = list(dict.fromkeys(answer.keyphrases))[: answer.cut]
    return [phrase for phrase in answer.phrases if phrase.text in kept]


def agree(peer, name, posts, train, work):
    systems = [Perturbed(posts, flat=True), Perturbed(posts, flat=False), "dictionary", "tfidf"]
    data = {"data": Dataset(posts), "train": Dataset(train)}
    run = harness.run(**data, systems=systems, out=work / "run", **SETTINGS)
    _, located = with_offsets(run.primary.phrases)
    gold = [as_spans(post.keyphrases, post) for post in run.posts]
    for system, [answers] in located.items():
        predicted = list(map(as_spans, map(answered, answers), run.posts))
        (work / "spans.json").write_text(json.dumps({"gold": gold, "predicted": predicted}))
        command = [peer, Path(__file__).with_name("span_peers.py"), work / "spans.json"]
        ours = {
            row["view"]: [row["precision"], row["recall"], row["f1"]]
            for row in run.rows("spans", system=system)
        }
        print(f"{name}, {system}: F1", *(f"{view} {row[2]:.4f}" for view, row in ours.items()))
        for tool, views in json.loads(subprocess.check_output(command)).items():
            gaps = (
                f"{view} {max(abs(a - b) for a, b in zip(ours[view], row, strict=True)):.4f}"
                for view, row in views.items()
            )
            print(f"  largest gap in P, R or F1 from {tool}:", *gaps)


def compare_with_peers(peer, folder, work):
    def read(name, prefix=""):
        posts = harness.read_posts(Path(folder, name))
        return [post.model_copy(update={"id": prefix + post.id, "split": None}) for post in posts]

    wnut = read("wnut17/emerging.dev.conll"), read("wnut17/wnut17train.conll", "train ")
    agree(peer, "wnut17", *wnut, work)
    paragraphs = read("scienceie")
    agree(peer, "scienceie", paragraphs[::2], paragraphs[1::2], work)
    agree(peer, "scienceie, other half", paragraphs[1::2], paragraphs[::2], work)


def time_scoring(work, size=100_000, systems=2):
    """Gold with offsets, against predictions that must be located."""

    def themed(phrase, salt=""):
        return Keyphrase(phrase, f"theme {zlib.crc32((salt + phrase).encode()) % 6}")

    def placed(phrase, text):
        start = text.find(phrase.text)
        return phrase if start < 0 else replace(phrase, start=start, end=start + len(phrase.text))

    inventor = Inventor()
    posts = list(inventor.posts(size, labels=10))
    gold = (
        post
        | {"keyphrases": [placed(themed(p), post["text"]).record() for p in post["keyphrases"]]}
        for post in posts
    )
    answers = (
        {
            "system": f"s{system}",
            "id": post["id"],
            "keyphrases": [
                themed(phrase, "" if rank else "wrong").record()
                for rank, phrase in enumerate(inventor.answer(post, 10))
            ],
        }
        for post in posts
        for system in range(systems)
    )
    command = [*HARNESS, "run", "--data", write_lines(work / "posts.jsonl", gold), "--overwrite"]
    command += [
        "--predictions",
        write_lines(work / "answers.jsonl", answers),
        "--out",
        work / "run",
    ]
    plain = None
    for options in ("exact", "exact --typed", "span", "span --typed"):
        timing = timed([*command, "--match", *options.split()])
        plain = plain or timing
        show(
            f"--match {options}",
            timing,
            f"{timing.cpu_seconds / plain.cpu_seconds:.2f} times the CPU",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] == ["time"]:
            time_scoring(Path(scratch))
        else:
            compare_with_peers(*sys.argv[2:], Path(scratch))
