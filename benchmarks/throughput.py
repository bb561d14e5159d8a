"""How much of a server's limit the default settings reach: `python -m benchmarks.throughput`."""

import argparse
import json
import tempfile
from pathlib import Path
from urllib.request import urlopen

from benchmarks.limited_server import Limits, Tally
from benchmarks.measure import HARNESS, Inventor, loopback, timed, write_lines

PEERS = ("inspect-default", "inspect-fixed", "dspy-default")
# Each server has as many posts as it can answer in about a minute.
SERVERS = {
    "requests": (Limits(requests_per_minute=4800), 4800),
    "requests-no-headers": (Limits(requests_per_minute=4800, headers=False), 4800),
    "requests-low": (Limits(requests_per_minute=300), 300),
    "requests-burst": (Limits(requests_per_minute=1200, burst_seconds=60), 2400),
    "requests-window": (Limits(requests_per_minute=2400, window_seconds=10, headers=False), 2400),
    "tokens": (Limits(tokens_per_minute=600_000), 2400),
    "tokens-no-headers": (Limits(tokens_per_minute=600_000, headers=False), 2400),
    "slots": (Limits(slots=80), 4800),
    "slots-no-headers": (Limits(slots=24, headers=False), 1440),
    "queue": (Limits(slots=4, queues=True, headers=False), 240),
}
RACE = "slots"


def measure(tool, server, peers_python):
    """Run a peer, or the harness with the model `tool`, and return the seconds that it took."""
    limits, size = SERVERS[server]
    with (
        tempfile.TemporaryDirectory() as folder,
        loopback("limited_server", json.dumps(limits._asdict())) as url,
    ):
        work = Path(folder)
        posts = write_lines(work / "posts.jsonl", Inventor().posts(size))
        if tool in PEERS:
            command = [peers_python, Path(__file__).with_name("peers.py"), tool, posts, url, work]
        else:
            command = [*HARNESS, "run", "--data", posts, "--model", tool, "--api-base", url]
            command += ["--cache", work / "cache", "--out", work / "run"]
        timing = timed(command)
        with urlopen(f"{url}/tally") as response:
            tally = Tally(**json.load(response))
    least = tally.least_seconds(limits)
    print(
        f"{server:<20}{tool:<16}{timing.seconds:6.1f} s ({timing.cpu_seconds:4.1f} s CPU)"
        f"{least / timing.seconds:5.0%} of the limit ({least / tally.busy_seconds:4.0%} calling)"
        f"{tally.refused / (tally.refused + tally.answered):7.1%} refused"
        f"{tally.peak_in_flight:5} in flight{tally.slowest_seconds:6.1f} s slowest",
        flush=True,
    )
    return timing.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers_python", nargs="?", help="also time the peers, with this Python")
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=SERVERS)
    parser.add_argument("--models", nargs="+", default=["direct/toy", "openai/toy"])
    options = parser.parse_args()

    print("Targets: at least 85% of the limit, and under 5% refused.")
    seconds = {
        (model, server): measure(model, server, None)
        for server in options.servers
        for model in options.models
    }
    if options.peers_python and RACE in options.servers:
        for peer in PEERS:
            peer_seconds = measure(peer, RACE, options.peers_python)
            for model in options.models:
                ratio = peer_seconds / seconds[model, RACE]
                print(f"{model} finishes {ratio:.1f} times sooner than {peer}; target 4")


if __name__ == "__main__":
    main()
