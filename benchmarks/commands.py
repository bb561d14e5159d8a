"""Time every command and its Python call, at three sizes.

python -m benchmarks.commands [JOB ...] [--sizes N ...] [--only commands|calls]

A JOB is the start of a name in `command_jobs.py`, such as `insights` or `'run, tfidf'`. The jobs
that make its inputs run first. A command is timed as a whole process. A call is timed inside one,
after `import harness` has loaded the API. CPU time includes workers, and memory is the peak of the
largest process. The floor is a process that only parses the same posts as JSON.
"""

import argparse
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.command_jobs import JOBS
from benchmarks.measure import HARNESS, loopback, timed

ROOT = str(Path(__file__).parent.parent)
FLOOR = "import json; list(map(json.loads, open('posts.jsonl')))"
CALL = """
import os, time, harness
harness.run
wall, cpu = time.perf_counter(), sum(os.times()[:4])
result = {}
print(time.perf_counter() - wall, sum(os.times()[:4]) - cpu, flush=True)
os._exit(0)
"""


def time_process(command, fine=(0,)):
    """Whatever a job writes in the folder `out` is thrown away."""
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()
    return timed(command, fine, HARNESS_HOME=str(Path("../home").resolve()))


def time_command(job, url):
    for folder in job.makes:
        shutil.rmtree(folder, ignore_errors=True)
    # A gate that fails exits with 1.
    return time_process([*HARNESS, *job.command.replace("URL", url).split()], fine=(0, 1))


def time_call(job, url):
    timing = time_process([sys.executable, "-c", CALL.format(job.call.replace("URL", url))])
    wall, cpu = map(float, timing.output.split()[-2:])
    return timing._replace(seconds=wall, cpu_seconds=cpu)


def show(name, kind, timing, floor):
    print(
        f"{name:<32}{kind:<8}{timing.cpu_seconds:8.2f} s of CPU{timing.seconds:8.2f} s of wall"
        f"{timing.megabytes:7.0f} MB{timing.cpu_seconds / floor:7.0f} times the floor",
        flush=True,
    )


def measure(size, names, only, url):
    floor = timed([sys.executable, "-c", FLOOR])
    print(f"\n{size:,} posts")
    show("only parsing the JSON", "floor", floor, floor.cpu_seconds)
    chosen = [name for name in names if size <= (JOBS[name].most_posts or size)]
    commands = " ".join(JOBS[name].command or JOBS[name].call for name in chosen)
    for name, job in JOBS.items():
        is_needed = any(folder in commands and not Path(folder).exists() for folder in job.makes)
        if job.command and (is_needed or (name in chosen and only != "calls")):
            show(name, "command", time_command(job, url), floor.cpu_seconds)
        if name in chosen and only != "commands":
            show(name, "call", time_call(job, url), floor.cpu_seconds)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("jobs", nargs="*")
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 10_000, 100_000])
    parser.add_argument("--only", choices=["commands", "calls"])
    options = parser.parse_args()
    names = [name for name in JOBS if name.startswith(tuple(options.jobs) or "")]
    if not names:
        parser.error(f"The jobs are: {'; '.join(JOBS)}.")
    with tempfile.TemporaryDirectory() as temporary, loopback() as url:
        for size in options.sizes:
            (folder := Path(temporary, str(size))).mkdir()
            with chdir(folder):
                # A child's peak memory starts at its parent's, so this process must stay small.
                timed([sys.executable, "-m", "benchmarks.command_inputs", size], PYTHONPATH=ROOT)
                measure(size, names, options.only, url)


if __name__ == "__main__":
    main()
