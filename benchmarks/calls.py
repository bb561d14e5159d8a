"""The harness beside its peers: `python -m benchmarks.calls PEERS_PYTHON`."""

import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.measure import HARNESS, Inventor, loopback, median, show, timed, write_lines

HERE = Path(__file__).parent
POSTS = 2000
PEERS = ("dspy", "dspy-8-threads", "inspect")


def main(python, work, url):
    folders = (work / str(number) for number in count())
    posts = write_lines(work / "posts.jsonl", Inventor().posts(POSTS))

    def ours(model, data, cache):
        command = [*HARNESS, "run", "--data", data, "--model", model, "--api-base", url]
        return timed([*command, "--concurrency", 64, "--cache", cache, "--out", next(folders)])

    def theirs(tool, cache):
        return timed([python, HERE / "peers.py", tool, posts, url, cache])

    runners = {
        tool: lambda cache, tool=tool: theirs(tool, cache)
        for tool in ("aiohttp", "litellm", *PEERS)
    }
    for model in ("openai/toy", "direct/toy"):
        runners[f"harness {model}"] = lambda cache, model=model: ours(model, posts, cache)
    cold, cached = {}, {}
    for name, run in runners.items():
        caches = [next(folders) for _ in range(1 if name in ("inspect", "dspy") else 3)]
        show(f"cold: {name}", cold.setdefault(name, median(map(run, caches))))
        if name != "litellm":
            show(f"cached: {name}", cached.setdefault(name, median(map(run, caches))))

    inspect = Path(python).with_name("inspect")
    helps = [median(timed([*tool, "--help"]) for _ in range(7)) for tool in (HARNESS, [inspect])]
    show("help: harness", helps[0])
    show("help: inspect", helps[1])

    hosted, direct = "harness openai/toy", "harness direct/toy"
    for name, peer, harness, target in (
        ("cached, fastest peer", min(cached[p] for p in PEERS), cached[hosted], 4),
        ("cold, bare LiteLLM loop", cold["litellm"], cold[hosted], 1.25),
        ("cold, Inspect AI", cold["inspect"], cold[hosted], 3),
        ("cold direct, fastest peer", min(cold[p] for p in PEERS), cold[direct], 3),
        ("help", helps[1], helps[0], 2),
    ):
        wall, cpu = peer.seconds / harness.seconds, peer.cpu_seconds / harness.cpu_seconds
        print(f"{name:<44}{wall:8.2f} times as fast ({cpu:.2f} by CPU time); target {target}")

    for size in (10_000, 100_000):
        data = write_lines(work / "many.jsonl", Inventor().posts(size))
        timing = ours("direct/toy", data, next(folders))
        show(
            f"cold direct, {size:,} calls", timing, f"{1000 * timing.seconds / size:.2f} ms a call"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, loopback() as url:
        main(sys.argv[1], Path(folder), url)
