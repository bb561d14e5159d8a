"""DSPy's GEPA on a search's labels. `few_labels.py` runs this with the peers' Python.

python gepa_peer.py URL POSTS SUBJECT CALLS OUT
"""

import json
import sys
from pathlib import Path

import dspy
from dspy.utils.exceptions import AdapterParseError


def as_set(phrases):
    return {(p if isinstance(p, str) else p["text"]).strip().lower() for p in phrases}


def metric(gold, prediction, trace=None, pred_name=None, pred_trace=None):
    """A post's F1, with its errors in words. GEPA needs a score for each post."""
    wanted, listed = as_set(gold.keyphrases), as_set(prediction.keyphrases)
    score = 2 * len(wanted & listed) / (len(wanted) + len(listed)) if wanted or listed else 1.0
    feedback = (
        f"The right answer is {sorted(wanted)}. Missed: {sorted(wanted - listed)}. "
        f"Wrongly listed: {sorted(listed - wanted)}."
    )
    return dspy.Prediction(score=score, feedback=feedback)


def content(post):
    return "\n\n".join(filter(None, [post.get("title"), post["text"]]))


def answer(program, post):
    try:
        return {"keyphrases": program(post=content(post)).keyphrases}
    except AdapterParseError:
        return {"keyphrases": [], "status": "unparseable"}


def main(url, posts_file, subject, calls, out):
    posts = list(map(json.loads, Path(posts_file).read_bytes().splitlines()))
    labelled = [
        dspy.Example(post=content(post), keyphrases=post["keyphrases"]).with_inputs("post")
        for post in posts
        if post["split"] == "train"
    ]
    # The proxy ignores the model's name. Under this one DSPy sends a JSON schema, so that its
    # replies are constrained as ours are.
    model = dspy.LM(
        "openai/gpt-4o-mini", "chat", api_base=url, api_key="none", cache=False, timeout=3600
    )
    dspy.configure(lm=model, adapter=dspy.JSONAdapter())
    instructions = f"Extract the keyphrases of a social-media post about {subject}."
    program = dspy.Predict(dspy.Signature("post -> keyphrases: list[str]", instructions))

    def has_used_its_calls(_):
        """As in the search, a repeated request counts once. GEPA's own limit counts each time."""
        return len({str(call["messages"]) for call in model.history}) >= int(calls)

    optimiser = dspy.GEPA(
        metric,
        max_metric_calls=5 * int(calls),
        reflection_lm=model,
        num_threads=1,
        seed=0,
        gepa_kwargs={"stop_callbacks": has_used_its_calls},
    )
    half = len(labelled) // 2
    program = optimiser.compile(program, trainset=labelled[:half], valset=labelled[half:])
    Path(out).with_suffix(".txt").write_text(program.signature.instructions, "utf-8")
    rows = [{"id": post["id"]} | answer(program, post) for post in posts if post["split"] == "test"]
    Path(out).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
