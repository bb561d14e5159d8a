"""Instructions that a model writes after reading a system's failures."""

import re
from textwrap import shorten

from pydantic_core import from_json

from harness.data.post import Post
from harness.data.prediction import Message
from harness.llm.client import Client
from harness.llm.model import Model
from harness.llm.request import Request
from harness.prompting.replies import reply_schema
from harness.prompting.sources import internal_template
from harness.results.results import Results
from harness.tasks.base import Task

CASES, _CASE_PHRASES = 6, 8
_CASE_CHARACTERS, _INSTRUCTION_CHARACTERS = 400, 1200
_SCHEMA = reply_schema("instructions")


def rewrite(run: Results, model: Model, client: Client, attempt: int) -> str:
    """Ask for further instructions for a run's one system. The model may give none.

    Each attempt reads the next few of the posts with the most errors.
    """
    errors, posts = worst_posts(run), {post.id: post for post in run.posts}
    worst = list(errors)[attempt * CASES :][:CASES]
    if not worst:
        return ""
    cases = [_case(posts[id], errors[id], run.task) for id in worst]
    [[first, *_], *_] = next(iter(run.predictions.values()))
    sent = first.calls[-1].messages if first.calls else ()
    [score, *_], _ = run.leaderboard
    question = internal_template("_rewrite").render(
        instructions="\n".join(message.content for message in sent if message.role == "system"),
        cases=cases,
        predicted=score.predicted_per_post,
        gold=score.gold_per_post,
    )
    [call] = client.complete([Request(model, (Message("user", question),), _SCHEMA)])
    return _instructions(call.reply.text) if call.reply else ""


def worst_posts(run: Results) -> dict[str, list[dict[str, str]]]:
    """The audit's rows of errors, by the post's id. The post with the most comes first."""
    errors: dict[str, list[dict[str, str]]] = {}
    for row in run.audit.rows(hits=False):
        errors.setdefault(row["id"], []).append(row)
    return dict(sorted(errors.items(), key=lambda item: -len(item[1])))


def extension(parent: str, instructions: str) -> str:
    """A template that adds instructions to another. A model's words must not become Jinja."""
    inert = re.sub(r"\{(?=[{%#])", "{ ", instructions)
    block = (
        f"{{% block guidance %}}\n{{{{ super() }}}}\n{inert}\n{{% endblock %}}\n" if inert else ""
    )
    return f'{{% extends "{parent}" %}}\n{block}'


def _case(post: Post, errors: list[dict[str, str]], task: Task) -> dict[str, str | list[str]]:
    """A post with its gold and its errors, as the model that rewrites is shown them."""
    case: dict[str, str | list[str]] = {"text": shorten(post.content, _CASE_CHARACTERS)}
    case["gold"] = [task.in_words(phrase.text, phrase.theme) for phrase in task.gold(post)]
    for outcome in ("spurious", "missed"):
        rows = [row for row in errors if row["outcome"] == outcome][:_CASE_PHRASES]
        case[outcome] = [task.in_words(row["phrase"], row["theme"]) for row in rows]
    return case


def _instructions(reply: str) -> str:
    try:
        fields = from_json(
            reply[reply.index("{") :].rstrip("`\n "), allow_partial="trailing-strings"
        )
        reply = str(fields["instructions"])
    except (ValueError, LookupError, TypeError):
        pass  # a model that takes no schema may answer in plain words
    return shorten(reply, _INSTRUCTION_CHARACTERS, placeholder="")
