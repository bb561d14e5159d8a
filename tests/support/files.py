"""Small inputs that several tests share."""

import json
import random
import time
from itertools import islice, product
from pathlib import Path

import harness

WORDS = ["".join(letters) for letters in islice(product("bdfgklmnprt", "aiou", "kmpt", "ao"), 350)]


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def jsonl(name, records):
    return write(name, "".join(json.dumps(record) + "\n" for record in records))


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def shouting_posts(count, name="posts.jsonl"):
    """The default test model finds one of each post's two keyphrases: F1 is 2/3."""
    return jsonl(
        name,
        (
            {
                "id": f"p{n}",
                "text": f"post {n} says {WORDS[n].upper()} quietly",
                "keyphrases": [WORDS[n], "quietly"],
            }
            for n in range(count)
        ),
    )


def forum(count, name="forum.jsonl", seed=0):
    """Unlabelled posts about invented things, some of them far commoner than others."""
    chance, weights = random.Random(seed), [1 / rank for rank in range(1, len(WORDS) + 1)]

    def sentence():
        a, b, c = chance.choices(WORDS, weights, k=3)
        return f"The {a} {b} is in my {c.upper()} now."

    texts = (f"{n}: " + " ".join(sentence() for _ in range(4)) for n in range(count))
    return jsonl(name, ({"id": f"f{n}", "text": text} for n, text in enumerate(texts)))


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Fixed(harness.System):
    """Gives the answers it was handed, by post id."""

    def __init__(self, name, answers):
        self.name, self.answers = name, answers

    def predict(self, posts):
        return [self.answers[int(post.id)] for post in posts]


def score(gold, texts=None, /, **options):
    """Run fixed answers against gold lists. An option whose name starts with `_` is a system."""
    texts = texts or [f"post {n}" for n in range(len(gold))]
    posts = [harness.Post(id=str(n), text=texts[n], keyphrases=each) for n, each in enumerate(gold)]
    names = [name for name in options if name.startswith("_")]
    systems = [Fixed(name[1:], options.pop(name)) for name in names]
    options = {"resamples": 100, "out": "run", "overwrite": True} | options
    return harness.run(data=harness.Dataset(posts), systems=systems, **options)
