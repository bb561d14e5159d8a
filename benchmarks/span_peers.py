"""Span scores by nervaluate and seqeval: `span_peers.py FILE`.

The file has `gold` and `predicted`. Each has a list of [start, end, theme] for each post.
"""

import json
import sys
from pathlib import Path

from nervaluate import Evaluator
from seqeval.metrics import f1_score, precision_score, recall_score

VIEWS = {"strict": "strict", "exact": "exact", "partial": "partial", "type": "ent_type"}


def with_nervaluate(gold, predicted):
    def entities(posts):
        # Its ends are inclusive.
        return [[{"start": a, "end": b - 1, "label": t} for a, b, t in spans] for spans in posts]

    themes = sorted({theme for spans in gold + predicted for _, _, theme in spans})
    evaluator = Evaluator(entities(gold), entities(predicted), tags=themes, loader="dict")
    overall = evaluator.evaluate()["overall"]
    return {
        view: [overall[name].precision, overall[name].recall, overall[name].f1]
        for view, name in VIEWS.items()
    }


def with_seqeval(gold, predicted):
    """Each character is a token. Tags cannot overlap, so a post is repeated in as many layers as
    it takes, and a span is in the same layer on both sides."""
    sides = [], []
    for pair in zip(gold, predicted, strict=True):
        layers = []
        for span in sorted({*map(tuple, pair[0] + pair[1])}):
            free = next((layer for layer in layers if layer[-1][1] <= span[0]), None)
            layers.append([span]) if free is None else free.append(span)
        for layer in layers:
            for sequences, spans in zip(sides, pair, strict=True):
                tags = ["O"] * layer[-1][1]
                for start, end, theme in (span for span in layer if list(span) in spans):
                    tags[start:end] = [f"B-{theme}"] + [f"I-{theme}"] * (end - start - 1)
                sequences.append(tags)
    return {"strict": [score(*sides) for score in (precision_score, recall_score, f1_score)]}


def hits_first(gold, predicted):
    """nervaluate pairs spans in the order given, so a near miss can use up a later hit's gold.

    This orders one post's spans: the hits, those with a missed gold span's characters, the rest.
    """
    missed = [span[:2] for span in gold if span not in predicted]
    return sorted(predicted, key=lambda span: (span not in gold, span[:2] not in missed))


if __name__ == "__main__":
    spans = json.loads(Path(sys.argv[1]).read_text())
    gold, predicted = spans["gold"], spans["predicted"]
    scores = {
        "seqeval": with_seqeval(gold, predicted),
        "nervaluate, hits first": with_nervaluate(gold, list(map(hits_first, gold, predicted))),
        "nervaluate, in reading order": with_nervaluate(gold, predicted),
    }
    print(json.dumps(scores))
