"""The reference study, on the demo set or on 150 public posts.

    python -m benchmarks.studies.reference demo --cache CACHE
    python -m benchmarks.studies.reference opiates --data DATA --cache CACHE

It grows in stages, each a whole study on more posts or draws, and resumes from the cache.
`--show` calls no model, and prints the largest stage that the cache holds.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import harness
from harness.report.terminal.run import show_summary
from harness.runtime.paths import bundled

EXPERIMENT = bundled("datasets") / "demo" / "reference.yaml"
MODEL = "local/HuggingFaceTB/SmolLM3-3B"
SCORED_POSTS = 150
COOKING_TEST_POSTS = 500  # the first posts of the file, which are kept for testing searches
# Each stage is a number of posts and a number of draws of examples.
DEMO_STAGES = [(20, 1), (20, 2), (20, 3), (30, 3), (40, 3)]
PUBLIC_STAGES = [(50, 1), (150, 1), (150, 2), (150, 3)]


def public_posts(name, data):
    """The settings that score a seeded sample of the training posts, and learn from the rest."""
    if name == "opiates":
        posts = harness.Dataset.read(data / "opiates/train.jsonl").labelled()
    else:
        posts = harness.Dataset.read(data / "cooking/posts.csv").labelled()[COOKING_TEST_POSTS:]
    random.Random(0).shuffle(posts)
    splits = ["dev"] * SCORED_POSTS + ["train"] * (len(posts) - SCORED_POSTS)
    return {
        "name": name,
        "note": f"The reference study on {name}.",
        "data": [p.model_copy(update={"split": s}) for p, s in zip(posts, splits, strict=True)],
        "schema": Path(__file__).with_name(f"{name}-themes.yaml"),
    }


def show(settings):
    with tempfile.TemporaryDirectory() as folder:
        run = harness.run(EXPERIMENT, **settings, out=Path(folder, "run"))
    show_summary(run.summary)
    answers = (answer for draws in run.predictions.values() for draw in draws for answer in draw)
    print("Replies:", dict(Counter(a.status for a in answers if a.calls)), flush=True)


def is_cached(settings):
    return not any(estimate.calls for estimate in harness.dry_run(EXPERIMENT, **settings))


def export(settings, path):
    """Write the study's replies alone, without the latencies of the machine that made them."""
    with tempfile.TemporaryDirectory() as folder:
        run = harness.run(EXPERIMENT, **settings, out=Path(folder, "run"))
        with harness.Cache(settings["cache"]) as cache:
            cache.export(whole := Path(folder, "replies.jsonl"))
        entries = {entry["key"]: entry for entry in map(json.loads, whole.open())}
    answers = (answer for draws in run.predictions.values() for draw in draws for answer in draw)
    with path.open("w", encoding="utf-8") as file:
        for key in sorted({call.key for answer in answers for call in answer.calls}):
            reply = entries[key]["reply"]
            kept = {k: v for k, v in reply.items() if v not in (None, {}) and k != "seconds"}
            print(json.dumps(entries[key] | {"reply": kept}, ensure_ascii=False), file=file)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("study", choices=["demo", "opiates", "cooking"])
    parser.add_argument("--data", type=Path, help="The folder of the public data sets.")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--stages", type=int, help="Stop after this many stages.")
    parser.add_argument("--show", action="store_true", help="Print what the cache holds.")
    parser.add_argument("--export", type=Path, help="With --show, also write the replies here.")
    parser.add_argument("--params", type=json.loads, help="The model's `params`, as JSON.")
    options = parser.parse_args()
    settings, sizes = {"cache": options.cache}, DEMO_STAGES
    if options.params:
        settings["models"] = [{"model": MODEL, "label": "SmolLM3-3B", "params": options.params}]
    if options.study != "demo":
        if not options.data:
            parser.error(f"{options.study} needs --data")
        settings, sizes = settings | public_posts(options.study, options.data), PUBLIC_STAGES
    stages = [settings | {"limit": posts, "repeats": draws} for posts, draws in sizes]
    if not options.show:
        for stage in stages[: options.stages]:
            if not is_cached(stage):
                show(stage)
    elif stage := next(filter(is_cached, (s | {"offline": True} for s in stages[::-1])), None):
        show(stage)
        if options.export:
            export(stage, options.export)
    else:
        parser.exit(1, "The cache does not hold a whole stage yet.\n")


if __name__ == "__main__":
    main()
