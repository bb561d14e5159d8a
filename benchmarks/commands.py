"""Every command and its Python call, at three sizes: `python -m benchmarks.commands [SIZE ...]`.

A command is timed as a whole process. A call is timed inside one, after `import harness` has
loaded the API. The floor is a process that only parses the same posts as JSON.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.measure import HARNESS, Inventor, loopback, timed, write_lines

FLOOR = "import json; list(map(json.loads, open('posts.jsonl')))"
CALL = """
import time, harness
harness.run
started = time.perf_counter()
{}
print(time.perf_counter() - started)
"""
DATA = "data='posts.jsonl'"
MODEL = "models='direct/toy', api_base='URL', concurrency=64"
ON_MODEL = "--model direct/toy --api-base URL --concurrency 64"
JOBS = {
    "data convert": (
        "data convert posts.jsonl --out a.jsonl",
        "harness.write_posts(harness.read_posts('posts.jsonl'), 'b.jsonl')",
    ),
    "data check": ("data check posts.jsonl", "harness.check('posts.jsonl')"),
    "data curate": (
        "data curate posts.jsonl --out c.jsonl",
        "harness.write_posts(harness.curate('posts.jsonl'), 'd.jsonl')",
    ),
    "data aliases": ("data aliases posts.jsonl", "harness.propose_aliases('posts.jsonl')"),
    "agree": ("agree annotated.jsonl", "harness.agree('annotated.jsonl')"),
    "prompts": ("prompts few-shot --data posts.jsonl", f"harness.messages('few-shot', {DATA})"),
    "run --dry-run": (
        f"run --data posts.jsonl {ON_MODEL} --dry-run",
        f"harness.dry_run({DATA}, {MODEL})",
    ),
    "run, a prompt": (
        f"run --data posts.jsonl {ON_MODEL} --out prompt",
        f"harness.run({DATA}, {MODEL}, cache='other')",
    ),
    "run, cached": (f"run --data posts.jsonl {ON_MODEL}", f"harness.run({DATA}, {MODEL})"),
    "run, tfidf": (
        "run --data posts.jsonl --baseline tfidf --out tfidf",
        f"harness.run({DATA}, baselines='tfidf')",
    ),
    "audit": ("audit prompt", "harness.load_run('prompt').table('cases')"),
    "compare": ("compare tfidf prompt", "harness.compare('tfidf', 'prompt')"),
    "report": ("report prompt", "harness.write_report('prompt')"),
    "cache export": ("cache export e.jsonl", "harness.Cache().export('f.jsonl')"),
    "extract, tfidf": (
        "extract posts.jsonl --baseline tfidf --out g.jsonl",
        "harness.extract('posts.jsonl', 'h.jsonl', system='tfidf')",
    ),
    "extract, cached": (
        f"extract posts.jsonl {ON_MODEL} --out i.jsonl",
        f"harness.extract('posts.jsonl', 'j.jsonl', {MODEL})",
    ),
    "insights": ("insights g.jsonl", "harness.write_insights(harness.insights('g.jsonl'))"),
    "optimize": (
        f"optimize --data posts.jsonl {ON_MODEL} --cache search",
        f"harness.optimize({DATA}, {MODEL}, cache='another')",
    ),
    # The call finds the command's embeddings in the cache.
    "coverage": ("coverage posts.jsonl", "harness.coverage('posts.jsonl')"),
}
# One learns from every labelled post, and the other embeds every sentence.
MOST_POSTS = {"optimize": 10_000, "coverage": 10_000}


def measure(size, url):
    inventor = Inventor()
    dated = (
        post | {"date": 1_600_000_000 + 999 * n} for n, post in enumerate(inventor.posts(size))
    )
    write_lines("posts.jsonl", dated)
    annotated = (
        post | {"annotations": {who: inventor.answer(post, 5) for who in "ab"}}
        for post in inventor.posts(size)
    )
    write_lines("annotated.jsonl", annotated)
    floor = timed([sys.executable, "-c", FLOOR]).seconds
    print(f"\n{size:,} posts; the floor is {floor:.2f} s")
    for name in (name for name in JOBS if size <= MOST_POSTS.get(name, size)):
        command, call = (each.replace("URL", url) for each in JOBS[name])
        home = {"HARNESS_HOME": str(Path("home").resolve())}
        whole = timed([*HARNESS, *command.split()], fine=(0, 1), **home)
        inside = float(timed([sys.executable, "-c", CALL.format(call)], **home).output)
        print(
            f"{name:<18}{whole.seconds:8.2f} s{whole.megabytes:6.0f} MB"
            f"{whole.seconds / floor:7.1f} times the floor; from Python{inside:8.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    with loopback() as url:
        for size in map(int, sys.argv[1:] or (100, 10_000, 100_000)):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                measure(size, url)
