"""The generator's F1, its recall of absent keyphrases and its speed.

python -m benchmarks.generator DATA FOLDER STUDY SYSTEM ...

A SYSTEM is a baseline, such as `generator:labels=titles,posts=1200`. FOLDER keeps the models and
their answers, so only the first run of a system has timings that mean anything. The SYSTEM
`bank-labels` ranks each test post's phrases as `labels=bank` does, with no model.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import harness
from harness.systems.generator import pseudo_labels
from harness.systems.generator.sources import PseudoLabeller
from harness.systems.generator.system import Generator
from harness.text.normal import Normaliser

NORMALISER = Normaliser()
COOKING_TEST, INSPEC_TEST = 500, 200
seconds = Counter()


def cooking(data):
    posts = harness.Dataset.read(data / "cooking/posts.csv").posts
    return posts[:COOKING_TEST], posts[COOKING_TEST:]


def inspec(data):
    test, train, dev = (
        harness.Dataset.read(data / f"inspec/{split}.jsonl").posts
        for split in ("test", "train", "dev")
    )
    return test[:INSPEC_TEST], train + dev


STUDIES = {"cooking": cooking, "inspec": inspec}


class BankLabels(harness.System):
    """It lists ten present phrases and ten absent ones, where training takes five of each."""

    name = "bank-labels"

    def fit(self, context):
        with patch.multiple(pseudo_labels, PRESENT=10, FROM_BANK=10):
            posts = PseudoLabeller(self.name, context, len(context.corpus)).bank()
        self._labels = {post.id: post.gold for post in posts}

    def predict(self, posts):
        return [self._labels.get(post.id, []) for post in posts]


def time_calls(method):
    """Add the CPU time of one of the generator's methods to `seconds`."""
    untimed = getattr(Generator, method)

    def timed(*arguments):
        start = time.process_time()
        result = untimed(*arguments)
        seconds[method] += time.process_time() - start
        return result

    setattr(Generator, method, timed)


def stems(phrases, post=None, *, present=True):
    """The distinct stems of the phrases; or of those that are present in a post, or absent."""
    kept = (p for p in phrases if not post or NORMALISER.contains(post.content, p) == present)
    return list(dict.fromkeys(NORMALISER.stem(NORMALISER.normal(phrase)) for phrase in kept))


def macro_f1(pairs):
    return fmean(2 * len({*a} & {*gold}) / (len(a) + len(gold)) for a, gold in pairs if gold)


def figures(posts, predictions):
    """The papers score present and absent phrases apart, each against its own part of the gold."""
    rows = list(zip(posts, predictions, strict=True))
    whole = [(stems(p.keyphrases), stems(post.gold)) for post, p in rows]
    present = [(stems(p.keyphrases, post), stems(post.gold, post)) for post, p in rows]
    absent = [
        (stems(p.keyphrases, post, present=False), gold, p)
        for post, p in rows
        if (gold := set(stems(post.gold, post, present=False)))
    ]
    in_answer = sum(len(gold.intersection(stems(p.answer))) for _, gold, p in absent)
    in_ten = sum(len(gold.intersection(stems(p.keyphrases)[:10])) for _, gold, p in absent)
    total = sum(len(gold) for _, gold, _ in absent)
    return {
        "F1@M": macro_f1((stems(p.answer), stems(post.gold)) for post, p in rows),
        **{f"F1@{k}": macro_f1((a[:k], gold) for a, gold in whole) for k in (5, 10)},
        **{f"present F1@{k}": macro_f1((a[:k], gold) for a, gold in present) for k in (5, 10)},
        "absent R@10": fmean(len(gold.intersection(a[:10])) / len(gold) for a, gold, _ in absent),
        "absent gold in the answer": f"{in_answer} of {total}",
        "absent gold in the top 10": f"{in_ten} of {total}",
        "phrases in the answer": fmean(len(p.answer) for p in predictions),
        "present phrases listed": fmean(len(listed) for listed, _ in present),
        "absent phrases listed": fmean(len(listed) for listed, _, _ in absent),
    }


def predict(system, test, train, folder):
    posts = [
        post.model_copy(update={"split": split})
        for split, part in (("test", test), ("train", train))
        for post in part
    ]
    with tempfile.TemporaryDirectory() as work:
        places = {"cache": folder / "cache", "out": Path(work, "run")}
        systems = [BankLabels() if system == BankLabels.name else system]
        run = harness.run(data=harness.Dataset(posts), systems=systems, workers=1, **places)
        return run.predictions[system][0]


def show(name, values):
    written = (f"{k} {v:.3f}" if isinstance(v, float) else f"{k} {v}" for k, v in values.items())
    print(name, *written, sep="\n  ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("systems", nargs="+")
    options = parser.parse_args()
    time_calls("train")
    time_calls("predict")
    test, train = STUDIES[options.study](options.data)
    for system in options.systems:
        seconds.clear()
        values = figures(test, predict(system, test, train, options.folder))
        if seconds:
            values["CPU seconds of training"] = round(seconds["train"])
            values["posts per CPU second"] = len(test) / seconds["predict"]
        show(f"{options.study}, {system}", values)
