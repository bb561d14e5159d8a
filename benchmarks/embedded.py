"""The embedded model beside another release and llama.cpp's server, all on the same GGUF file.

    python -m benchmarks.embedded [--other CHECKOUT] [--model NAME] [--posts N] [--only ROW ...]

Each row is one `harness run` on the demo's training posts with an empty cache, start-up included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import psutil
import yaml

import harness
from benchmarks.measure import HARNESS, timed, write_lines
from harness.data.dataset import sample
from harness.llm.transports import weights
from harness.runtime.paths import bundled

DEMO = bundled("datasets") / "demo"
SERVER = """
import sys, time, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.verbosity = sys.argv[1], -1
params.n_parallel, params.kv_unified = 4, True  # what the llama-server command defaults to
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = int(sys.argv[2])
server = xllamacpp.Server(params)
print(server.listening_address, flush=True)
time.sleep(3600)
"""
ROWS = ("embedded", "reversed", "parallel", "busy", "other", "server", "server-serial")


@contextmanager
def started(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def run(row, options, gguf, posts, folder):
    """Return the wall seconds, the CPU seconds and the run."""
    no_thinking = {"chat_template_kwargs": {"enable_thinking": False}}
    model = {"model": f"local/{gguf}", "params": no_thinking}
    if row == "parallel":
        model["params"] = no_thinking | {"n_parallel": 4}
    environment = {"PYTHONPATH": str(Path(harness.__file__).parents[1]), "PYTHONSAFEPATH": "1"}
    if row == "other":
        environment["PYTHONPATH"] = options.other
    is_served, beside = row.startswith("server"), nullcontext()
    if is_served:
        beside = started(SERVER, gguf, os.environ.get("OMP_NUM_THREADS") or os.cpu_count())
    elif row == "busy":
        beside = started("while True: pass")
    with beside as process:
        if is_served:
            model |= {
                "model": "direct/llama",
                "api_base": process.stdout.readline().strip() + "/v1",
            }
        records = (
            post.model_dump(include={"id", "title", "text"}) | {"keyphrases": list(post.gold)}
            for post in posts
        )
        experiment = {
            "data": str(
                write_lines(
                    folder / "posts.jsonl", list(records)[:: -1 if row == "reversed" else 1]
                )
            ),
            "schema": str(DEMO / "schema.yaml"),
            "prompts": options.prompt or ["basic"],
            "models": [model],
            "concurrency": 1 if row == "server-serial" else 4,
            "timeout": 1800,
            "cache": "cache",
            "out": "run",
        }
        (folder / "experiment.yaml").write_text(yaml.safe_dump(experiment))
        timing = timed([*HARNESS, "run", folder / "experiment.yaml"], **environment)
        server_seconds = sum(process.cpu_times()[:2]) if is_served else 0
    return timing.seconds, timing.cpu_seconds + server_seconds, harness.load_run(folder / "run")


def answers(result):
    return {
        (system.partition("@")[0], post.id): answer
        for system, [draw] in result.predictions.items()
        for post, answer in zip(result.posts, draw, strict=True)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default="local/HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--other", help="A checkout of another release.")
    parser.add_argument("--posts", type=int, default=5)
    parser.add_argument("--prompt", action="append", help="A prompt that shows no examples.")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS)
    options = parser.parse_args()
    os.environ.pop("GOMP_SPINCOUNT", None)  # harness sets it, and the peers must not inherit it
    gguf = weights.find(options.model).path
    posts = sample(harness.Dataset.read(DEMO / "posts.jsonl").labelled("train"), options.posts, 0)
    print(
        f"{'':14}{'s a post':>9}{'CPU s':>7}{'ratio':>7}{'F1':>7}{'truncated':>11}  answers unlike"
    )
    first = None
    earlier = {}
    for row in (row for row in options.only if row != "other" or options.other):
        with tempfile.TemporaryDirectory() as folder:
            seconds, cpu_seconds, result = run(row, options, gguf, posts, Path(folder))
        earlier[row] = replies = answers(result)
        first = first or (row, cpu_seconds)
        peer = "server" if row == "server-serial" and "server" in earlier else first[0]
        unlike = sum(a.keyphrases != earlier[peer][key].keyphrases for key, a in replies.items())
        cut, count = sum(a.status == "truncated" for a in replies.values()), len(replies)
        print(
            f"{row:14}{seconds / count:9.2f}{cpu_seconds / count:7.2f}{cpu_seconds / first[1]:7.2f}"
            f"{result.summary.scores[0].f1:7.3f}{cut:11}  {peer}'s: {unlike} of {count}",
            flush=True,
        )


if __name__ == "__main__":
    main()
