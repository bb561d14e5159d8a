"""Loading 100,000 posts, and filtering a million-line dump: `python -m benchmarks.reading`."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import HARNESS, Inventor, show, timed, write_lines
from harness.runtime.files import zstd

LOAD = "import sys, harness; harness.Dataset.read(sys.argv[1])"
FLOOR = "import json, sys; list(map(json.loads, open(sys.argv[1])))"
CONVERT = """
import sys, pandas as pd
frame = pd.read_json(sys.argv[1] + ".jsonl", lines=True, dtype=False)
frame.to_parquet(sys.argv[1] + ".parquet")
frame.assign(keyphrases=frame.keyphrases.str.join("; ")).to_csv(sys.argv[1] + ".csv", index=False)
"""


def loading(work):
    lines = write_lines(work / "posts.jsonl", Inventor().posts(100_000))
    timed([sys.executable, "-c", CONVERT, work / "posts"])
    floor = timed([sys.executable, "-c", FLOOR, lines])
    for ending in (".jsonl", ".csv", ".parquet"):
        timing = timed([sys.executable, "-c", LOAD, lines.with_suffix(ending)])
        show(
            f"100,000 posts from {ending}",
            timing,
            f"{timing.seconds / floor.seconds:.1f} times json.loads",
        )


def filtering(work):
    texts = [post["text"] for post in Inventor().posts(5000)] + ["[deleted]"] * 1000
    for size in (100_000, 1_000_000):
        with zstd.open(work / "dump.zst", "wt") as dump:
            for n in range(size):
                post = {"id": f"{n:x}", "title": "A title", "selftext": texts[n % len(texts)]}
                about = {"subreddit": "s", "created_utc": 1_600_000_000 + 100 * n, "author": "a"}
                dump.write(json.dumps(post | about) + "\n")
        command = [*HARNESS, "data", "curate", work / "dump.zst", "--since", "2020-10-01"]
        show(f"curating {size:,} lines", timed([*command, "--out", work / f"{size}.jsonl"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        loading(Path(folder))
        filtering(Path(folder))
