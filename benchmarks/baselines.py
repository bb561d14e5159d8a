"""Baselines beside the yake and KeyBERT packages, and each one's F1 and speed on public data.

python -m benchmarks.baselines PEERS_PYTHON DATA
"""

import json
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import harness
from benchmarks.measure import HARNESS, Inventor, median, show, timed, write_lines
from harness.systems.baselines.catalogue import expand
from harness.text.candidates import Analyser

SEVEN = ("tfidf", "yake", "textrank", "singlerank", "topicrank", "positionrank", "multipartiterank")
AT_10 = {"match": "stem", "k": 10, "average": "macro"}


def speed(python, data, folders):
    def ours(posts, *names):
        options = [part for name in names for part in ("--baseline", name)]
        return timed(
            [
                *HARNESS,
                "run",
                "--data",
                posts,
                *options,
                "--cache",
                next(folders),
                "--out",
                next(folders),
            ]
        )

    test = data / "inspec/test.jsonl"
    posts = harness.Dataset.read(test).posts
    analysed = zip(posts, Analyser()(post.content for post in posts), strict=True)
    records = (
        {"id": p.id, "text": a.text, "candidates": [c.text for c in a.candidates]}
        for p, a in analysed
    )
    prepared = write_lines(next(folders), records)
    for tool, names, times in (("yake", SEVEN, 3), ("keybert", ["sbert"], 1)):
        out = next(folders).with_suffix(".jsonl")
        command = [python, Path(__file__).with_name("baseline_peers.py"), tool, prepared, out]
        theirs = median(timed(command) for _ in range(times))
        own = median(ours(test, *names) for _ in range(times))
        [score] = harness.run(data=test, predictions=out, out=next(folders), **AT_10).summary.scores
        show(f"the {tool} package", theirs, f"F1@10 {score.f1:.3f}")
        show(
            f"harness, {len(names)} baselines",
            own,
            f"{theirs.seconds / own.seconds:.2f} times as fast",
        )
    for size in (500, 5000):
        timing = ours(
            write_lines(next(folders).with_suffix(".jsonl"), Inventor().posts(size)), "classic"
        )
        show(f"classic on {size:,} posts", timing, f"{1000 * timing.seconds / size:.1f} ms a post")


def quality(data, folders):
    cooking = harness.Dataset.read(data / "cooking/posts.csv").posts
    studies = {
        "inspec": {"data": harness.Dataset.read(data / "inspec"), "split": "test", **AT_10},
        "cooking": {
            "data": harness.Dataset(cooking[:500]),
            "train": harness.Dataset(cooking[500:]),
        },
        "opiates": {"data": harness.Dataset.read(data / "opiates")},
    }
    cache = next(folders)
    for name in (*expand(("classic",)), "dictionary", "sbert"):
        row = {}
        for study, settings in studies.items():
            started = time.perf_counter()
            run = harness.run(baselines=name, cache=cache, out=next(folders), **settings)
            row[study] = round(run.summary.scores[0].f1, 3), round(time.perf_counter() - started, 1)
        print(name, json.dumps(row), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        folders = (Path(work, str(number)) for number in count())
        speed(sys.argv[1], Path(sys.argv[2]), folders)
        quality(Path(sys.argv[2]), folders)
