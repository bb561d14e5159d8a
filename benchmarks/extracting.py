"""Extraction at scale, and its insights: `python -m benchmarks.extracting [PEERS_PYTHON]`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import HARNESS, Inventor, show, timed, write_lines

# What a researcher would otherwise write: words and word pairs, with no tagger, all in memory.
SKLEARN = """
import json, sys
from sklearn.feature_extraction.text import TfidfVectorizer
posts = list(map(json.loads, open(sys.argv[1])))
model = TfidfVectorizer(ngram_range=(1, 2), stop_words="english")
scores, names = model.fit_transform(p["text"] for p in posts), model.get_feature_names_out()
with open(sys.argv[1] + ".out", "w") as out:
    for post, start, end in zip(posts, scores.indptr, scores.indptr[1:]):
        best = scores.indices[start:end][(-scores.data[start:end]).argsort()[:5]]
        out.write(json.dumps(post | {"keyphrases": names[best].tolist()}) + "\\n")
"""
YAKE = """
import json, sys, yake
extractor = yake.KeywordExtractor(top=5)
for line in open(sys.argv[1]):
    print(json.dumps(extractor.extract_keywords(json.loads(line)["text"])))
"""


def corpus(work, size):
    posts = ({"id": p["id"], "text": p["text"]} for p in Inventor().posts(size, labels=0))
    return write_lines(work / f"{size}.jsonl", posts)


def extract(posts, baseline, *options):
    command = [*HARNESS, "extract", posts, "--baseline", baseline, "--overwrite", *options]
    return timed([*command, "--out", posts.with_name("out.jsonl")])


def beside(name, theirs, ours):
    show(name, theirs)
    show("  ours", ours, f"{theirs.seconds / ours.seconds:.1f} times as fast")


def main(work, python=None):
    if python:
        posts = corpus(work, 10_000)
        beside(
            "10,000 posts, the yake package",
            timed([python, "-c", YAKE, posts]),
            extract(posts, "yake"),
        )
    posts = corpus(work, 100_000)
    ours = extract(posts, "tfidf")
    beside("100,000 posts, scikit-learn", timed([sys.executable, "-c", SKLEARN, posts]), ours)
    beside("100,000 posts, one process", extract(posts, "tfidf", "--workers", 1), ours)
    timing = extract(corpus(work, 1_000_000), "tfidf")
    show("a million posts", timing, f"{1e6 / timing.seconds:,.0f} a second; target 2,000")
    show("their insights", timed([*HARNESS, "insights", work / "out.jsonl", "--out", work]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
