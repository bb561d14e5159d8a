"""Timing whole processes, and making posts to time them on."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

HARNESS = [sys.executable, "-m", "harness"]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""
    output: str
    cpu_seconds: float


def timed(command, fine=(0,), **environment):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=out, stderr=err, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        out.seek(0)
        err.seek(0)
        if os.waitstatus_to_exitcode(status) not in fine:
            sys.exit(f"{command} failed:\n{err.read()[-2000:]}")
        return Timing(seconds, usage.ru_maxrss / 1024, out.read(), usage.ru_utime + usage.ru_stime)


@contextmanager
def loopback(module="server", *arguments):
    """The address of a model server. The usual one answers at once."""
    command = [sys.executable, "-m", f"benchmarks.{module}", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def median(timings):
    timings = sorted(timings)
    return timings[len(timings) // 2]


def show(name, timing, remark=""):
    print(f"{name:<44}{timing.seconds:8.2f} s{timing.megabytes:7.0f} MB   {remark}", flush=True)


def write_lines(path, records):
    with Path(path).open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


class Inventor:
    """Seeded posts over 30,000 real words with a long-tailed frequency, so that caches miss."""

    def __init__(self):
        from spellchecker import SpellChecker

        self.random = random.Random(0)
        self.vocabulary = [
            word for word, _ in SpellChecker().word_frequency.dictionary.most_common(30_000)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))

    def words(self, count):
        return self.random.choices(self.vocabulary, cum_weights=self._weights, k=count)

    def phrases(self, words, count):
        """Stretches of one or two of the rarer words."""
        starts = [n for n, word in enumerate(words) if len(word) > 4] or [0]
        return [
            " ".join(words[start : start + self.random.choice((1, 1, 2))])
            for start in self.random.choices(starts, k=count)
        ]

    def posts(self, count, length=120, labels=5):
        for number in range(count):
            words = self.words(length)
            text = " ".join(" ".join(words[n : n + 12]) + "." for n in range(0, length, 12))
            yield {"id": str(number), "text": text, "keyphrases": self.phrases(words, labels)}

    def answer(self, post, count):
        """Some gold, some of the post, and now and then a misspelling."""
        gold = self.random.sample(post["keyphrases"], 3)
        if self.random.random() < 0.2:
            gold[0] = gold[0][:2] + gold[0][3:]
        return gold + self.phrases(post["text"].replace(".", "").split(), count - 3)
