"""Coverage and width of corrected shares: `python -m benchmarks.prevalence CHECK [ARGUMENT]`.

`grid` simulates; `peer PYTHON` compares with the ppi-python package in that environment; and
`suboxone FOLDER` draws samples from posts whose true labels are all known.
"""

import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import harness
from harness.scoring.ppi import Strata, share

SHARES, LABELS = (0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5), (100, 150, 200, 300, 500, 1000)
EXTRACTORS = {  # recall and the rate of false alarms
    "useless, rarely says yes": (0.02, 0.02),
    "useless": (0.3, 0.3),
    "weak": (0.4, 0.1),
    "cautious": (0.3, 0.001),
    "good": (0.7, 0.02),
    "excellent": (0.95, 0.005),
}
PEER = """
import json, sys, numpy as np
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
for case in json.load(sys.stdin):
    arrays = [np.array(values, float) for values in case]
    results = ppi_mean_pointestimate(*arrays), *ppi_mean_ci(*arrays, alpha=0.05)
    print(json.dumps([float(np.ravel(result)[0]) for result in results]))
"""
_Z = 1.959964
_SUBOXONE = ["AL", "MA", "PPE", "CDU", "TP", "OTH"]


def simulated(true_share, labels, recall, false_alarms, draws, times=8):
    """Counts from corpora of `times` as many posts as are labelled."""
    random = np.random.default_rng(0)
    chances = np.array([[recall, false_alarms], [1 - recall, 1 - false_alarms]])
    chances *= [true_share, 1 - true_share]
    cells = random.multinomial(labels, chances.ravel(), draws).reshape(draws, 2, 2)
    unlabelled = random.multinomial((times - 1) * labels, chances.sum(1), draws)
    return Strata(cells.sum(2) + unlabelled, cells.sum(2), cells[..., 0])


def wilson_width(positive, labels):
    spread = np.sqrt(positive * (1 - positive / labels) + _Z**2 / 4)
    return 2 * _Z * spread / (labels + _Z**2)


def coverage_and_width(true_share, labels, recall, false_alarms, draws, times=8):
    """The width is a ratio of means, to Wilson's interval from the labels alone."""
    strata = simulated(true_share, labels, recall, false_alarms, draws, times)
    _, low, high = share(strata)
    alone = wilson_width(strata.positive.sum(1), labels)
    return np.mean((low <= true_share) & (true_share <= high)), np.mean(high - low) / alone.mean()


def grid():
    print("extractor; corpus / sample; least and mean coverage; widths at shares of 10% or more")
    for (name, errors), times in product(EXTRACTORS.items(), (8, 1000)):
        cases = list(product(SHARES, LABELS))
        results = np.array([coverage_and_width(*case, *errors, 10_000, times) for case in cases])
        coverage, widths = results[:, 0], results[np.array(cases)[:, 0] >= 0.1, 1]
        print(
            f"{name:<26}{times:5}{coverage.min():8.3f}{coverage.mean():7.3f}"
            f"{widths.min():8.3f} to {widths.max():.3f}",
            flush=True,
        )


def peer_results(python, strata):
    """ppi-python's estimate, low and high, for each row of counts."""
    cases = []
    for posts, labelled, positive in zip(*strata, strict=True):
        cells = np.column_stack([positive, labelled - positive]).ravel()
        arrays = np.repeat([1, 0, 1, 0], cells), np.repeat([1, 0], labelled)
        cases.append([array.tolist() for array in (*arrays, np.repeat([1, 0], posts - labelled))])
    output = subprocess.check_output([python, "-c", PEER], input=json.dumps(cases), text=True)
    return np.array(list(map(json.loads, output.splitlines())))


def peer(python):
    print("labels; the largest difference from ppi-python in the estimate, low and high")
    for labels in (1000, 5000, 20_000):
        cases = product((0.1, 0.3, 0.5), EXTRACTORS.values())
        counts = [simulated(true_share, labels, *errors, 3) for true_share, errors in cases]
        strata = Strata(*map(np.concatenate, zip(*counts, strict=True)))
        gaps = np.abs(np.column_stack(share(strata)) - peer_results(python, strata))
        print(f"{labels:6}", gaps.max(0).round(4), flush=True)
    strata = simulated(0.02, 100, *EXTRACTORS["good"], 2000)
    for name, (_, low, high) in ("ours", share(strata)), ("theirs", peer_results(python, strata).T):
        print(f"A share of 2%, 100 labels: {name} cover {np.mean((low <= 0.02) & (high >= 0.02))}")


def suboxone(folder, samples=200, labels=300):
    """A classifier learns from val.csv and test.csv, and labels the 4,000 posts of train.csv."""
    import pandas as pd

    tables = {name: pd.read_csv(Path(folder, f"{name}.csv")) for name in ("train", "val", "test")}
    corpus = tables["train"].assign(id=lambda table: table.index)
    with tempfile.TemporaryDirectory() as work:
        train, out = Path(work, "train.csv"), Path(work, "labels.jsonl")
        pd.concat([tables["val"], tables["test"]]).to_csv(train, index=False)
        harness.extract(corpus[["id", "Text"]], out, system="linear", train=train, label=_SUBOXONE)
        results = [
            harness.insights(out, labelled=corpus.sample(labels, random_state=seed))
            .table("prevalence")
            .set_index("theme")
            for seed in range(samples)
        ]
    rows = pd.concat(results).join(corpus[_SUBOXONE].mean().rename("true"))
    rows["covered"] = (rows.low <= rows.true) & (rows.true <= rows.high)
    rows["width"], rows["alone"] = rows.high - rows.low, wilson_width(rows.true * labels, labels)
    print(f"{len(corpus)} posts. The first sample:", results[0].round(3), sep="\n")
    means = rows.groupby(level=0)[["extracted", "estimate", "true", "covered", "width", "alone"]]
    print(f"Means of {samples} samples:", means.mean().round(3), sep="\n")
    print(f"Coverage: {rows.covered.mean():.3f}")


if __name__ == "__main__":
    {"grid": grid, "peer": peer, "suboxone": suboxone}[sys.argv[1]](*sys.argv[2:])
