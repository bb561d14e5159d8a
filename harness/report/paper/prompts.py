"""A run's prompts as an appendix. Placeholders stand wherever a model saw a post."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from harness.data.post import Post
from harness.prompting.labelled_phrases import LabelledPhrase
from harness.prompting.templates import Template
from harness.report.export import fence_for
from harness.report.paper.prose import code
from harness.results.results import Results
from harness.runtime.errors import HarnessError
from harness.runtime.progress import listed
from harness.systems.info import SystemInfo

# Words in a row that a prompt shares with a post count as a quotation from this many on. In a
# script with no spaces, each character counts as a word.
_QUOTED_WORDS, _SHORTEST_POST = 6, 3
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_LABELLED = [
    LabelledPhrase("[another noun phrase of an example]", False, "[an example]"),
    LabelledPhrase("[a gold phrase of an example]", True, "[an example]"),
]
_PATH = re.compile(r"(?<![\w:/.])(?:~|\.\.?|[A-Z]:)?[/\\](?:[\w.-]+[/\\])+[\w.-]+")
_WITHHELD = "[text of a post withheld]"


def appendix(run: Results, input_posts: Iterable[Post]) -> str:
    """Systems whose prompts read the same share one entry.

    Any quotation of a scored post, or of one of the `input_posts`, is withheld.
    """
    users: dict[str, dict[str, None]] = {}
    for name, info in run.manifest.systems.items():
        for part in filter(lambda part: part.templates, info.parts()):
            users.setdefault(_prompt(part, run), {})[name] = None
    if not users:
        return ""
    parts = [
        "## Appendix: prompts",
        "Each prompt is shown for a made-up post. Words in square brackets stand for what "
        "changed from post to post.",
    ]
    quoted = _quoted_phrases(list(users), chain(run.posts, input_posts))
    for number, (prompt, names) in enumerate(users.items(), 1):
        text = _PATH.sub("[path withheld]", _without_quotations(prompt, quoted))
        fence = fence_for(text, 3)
        parts += [f"### Prompt {number}", f"Used by {listed(map(code, names))}."]
        parts.append(f"{fence}text\n{text}\n{fence}")
    return "\n\n".join(parts)


def _prompt(info: SystemInfo, run: Results) -> str:
    """A template that cannot be filled in with placeholders is given as it was written."""
    settings = info.settings()
    examples = [
        (_placeholder(f"example {n}", run.posts), [f"[the gold phrases of example {n}]"])
        for n in range(1, info.examples + 1)
    ]
    try:
        rendered = Template(info.prompt or "", info.templates).render(
            _placeholder("the post", run.posts),
            examples,
            candidates=["[the phrases of the earlier step]"],
            candidate="[a candidate phrase]",
            category=settings.get("category"),
            labelled=_LABELLED if info.examples else [],
            schema=run.task.schema,
            typed=bool(run.task.themes),
            output=settings.get("output"),
            standard_names=settings.get("standard_names"),
            answer=_answer,
        )
    except HarnessError:
        return "\n\n".join(f"TEMPLATE {name}\n{text}" for name, text in info.templates.items())
    return "\n\n".join(f"{role.upper()}\n{content}" for role, content in rendered.messages)


def _placeholder(name: str, posts: Sequence[Post]) -> Post:
    columns = {column: f"[{column} of {name}]" for post in posts for column in post.metadata}
    title = f"[title of {name}]" if any(post.title for post in posts) else ""
    return Post(id=f"[id of {name}]", title=title, text=f"[text of {name}]", metadata=columns)


def _answer(phrases: Sequence[str], reasoning: str = "") -> str:
    reasons = f", with the reasoning: {reasoning}" if reasoning else ""
    return f"[the example's gold answer, in the form that is asked for{reasons}]"


def _quoted_phrases(prompts: list[str], posts: Iterable[Post]) -> set[tuple[str, ...]]:
    """Find the runs of words that a prompt shares with a post. A short post must be whole."""
    lengths = range(_SHORTEST_POST, _QUOTED_WORDS + 1)
    in_prompts = {run for text in prompts for n in lengths for run in _runs(_words(text), n)}
    quoted: set[tuple[str, ...]] = set()
    for words in (_words(text) for post in posts for text in (post.title, post.text) if text):
        quoted |= in_prompts.intersection(_runs(words, min(len(words), _QUOTED_WORDS)))
    return quoted


def _without_quotations(prompt: str, quoted: set[tuple[str, ...]]) -> str:
    places, words = [word.span() for word in _WORD.finditer(prompt)], _words(prompt)
    withheld = {
        position
        for length in set(map(len, quoted))
        for start, run in enumerate(_runs(words, length))
        if run in quoted
        for position in range(start, start + length)
    }
    starts = sorted(n for n in withheld if n - 1 not in withheld)
    ends = sorted(n for n in withheld if n + 1 not in withheld)
    for start, end in reversed(list(zip(starts, ends, strict=True))):
        prompt = prompt[: places[start][0]] + _WITHHELD + prompt[places[end][1] :]
    return prompt


def _words(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)
