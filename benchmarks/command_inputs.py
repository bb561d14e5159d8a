"""Write the files that `benchmarks.commands` reads: `python -m benchmarks.command_inputs SIZE`."""

import json
import sys
from pathlib import Path
from zlib import crc32

from benchmarks.measure import Inventor, write_lines

THEMES = ("treatment", "effect", "setting", "person")
EXTRACTOR = """
def long_words(text):
    return [word.strip(".") for word in text.split() if len(word) > 4][:5]
"""


def theme_of(phrase):
    return THEMES[crc32(phrase.encode()) % len(THEMES)]


def with_metadata(post, size):
    """Dates span three years, and an author writes five posts on average."""
    number = int(post["id"])
    return post | {
        "date": 1_600_000_000 + 100_000_000 * number // size,
        "author": f"user{crc32(post['text'].encode()) % (1 + size // 5)}",
        "forum": f"forum{number % 4}",
    }


def with_spans(post):
    """A phrase that runs over the end of a sentence is not in the text, and is left out."""
    starts = {phrase: post["text"].find(phrase) for phrase in post["keyphrases"]}
    spans = [
        {"text": phrase, "theme": theme_of(phrase), "start": start, "end": start + len(phrase)}
        for phrase, start in starts.items()
        if start >= 0
    ]
    return post | {"keyphrases": spans}


def with_themes(post, phrases):
    """A typed run would otherwise spend its time embedding the phrases, to guess their themes."""
    return {"id": post["id"], "keyphrases": [{"text": p, "theme": theme_of(p)} for p in phrases]}


def verdict_on(post):
    """The loopback model answers a post's first long words, so this is about one of its phrases."""
    phrase = next(word.strip(".") for word in post["text"].split() if len(word) > 4)
    return {"id": post["id"], "phrase": phrase, "verdict": ("correct", "wrong")[len(phrase) % 2]}


def main(size):
    inventor = Inventor()
    posts = [with_metadata(post, size) for post in inventor.posts(size)]
    write_lines("posts.jsonl", posts)
    write_lines("spans.jsonl", map(with_spans, posts))
    write_lines("sample.jsonl", inventor.random.sample(posts, min(300, size // 2)))
    write_lines("verdicts.jsonl", map(verdict_on, posts[::10]))
    write_lines("answers.jsonl", (with_themes(post, inventor.answer(post, 5)) for post in posts))
    annotations = ({who: inventor.answer(post, 5) for who in "ab"} for post in posts)
    annotated = (post | {"annotations": two} for post, two in zip(posts, annotations, strict=True))
    write_lines("annotated.jsonl", annotated)

    words = inventor.vocabulary[200:1200]
    themes = {t: {"keyphrases": [word for word in words if theme_of(word) == t]} for t in THEMES}
    Path("schema.yaml").write_text(json.dumps({"themes": themes}))
    Path("extractor.py").write_text(EXTRACTOR)


if __name__ == "__main__":
    main(int(sys.argv[1]))
