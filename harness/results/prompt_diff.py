"""How a system's settings and prompt differ between two runs, as a unified diff."""

import difflib

from harness.results.results import Results


def prompt_diff(before: Results, old: str, after: Results, new: str) -> str:
    """The change in settings and templates; or if there is none, in the first post's prompt."""
    post = after.posts[0].id
    for view in (_settings, lambda run, name: {"first prompt": _sent(run, name, post)}):
        first, second = view(before, old), view(after, new)
        lines = [
            f"{line} {part}" if line.startswith("@@") else line
            for part in first | second
            for line in list(
                difflib.unified_diff(first.get(part, []), second.get(part, []), n=2, lineterm="")
            )[2:]
        ]
        if lines:
            return "\n".join([f"--- {old}", f"+++ {new}", *lines])
    return ""


def _settings(run: Results, name: str) -> dict[str, list[str]]:
    """The lines of a system's settings and of each template. Prompts of two names are aligned."""
    info = run.manifest.systems[name]
    settings = [f"{key}: {value}" for key, value in info.settings().items() if key != "templates"]
    return {"settings": settings} | {
        "prompt" if file.startswith("./") else file: text.splitlines()
        for file, text in info.templates.items()
    }


def _sent(run: Results, name: str, post: str) -> list[str]:
    prediction = run.predictions[name][0][[scored.id for scored in run.posts].index(post)]
    messages = [message for call in prediction.calls for message in call.messages]
    return [line for role, content in messages for line in f"[{role}]\n{content}".splitlines()]
