"""The yake and KeyBERT packages: `baseline_peers.py TOOL POSTS OUT`. Posts carry our candidates."""

import json
import sys
from pathlib import Path


def with_yake(posts):
    import yake

    extractor = yake.KeywordExtractor(top=15)
    return [extractor.extract_keywords(post["text"]) for post in posts]


def with_keybert(posts):
    from keybert import KeyBERT
    from sklearn.feature_extraction.text import CountVectorizer

    texts = [post["text"] for post in posts]
    candidates = {post["text"]: post["candidates"] for post in posts}
    model = KeyBERT("sentence-transformers/all-MiniLM-L6-v2")
    return model.extract_keywords(
        texts, vectorizer=CountVectorizer(analyzer=candidates.get), top_n=15
    )


if __name__ == "__main__":
    tool, path, out = sys.argv[1:]
    posts = list(map(json.loads, Path(path).read_text().splitlines()))
    found = {"yake": with_yake, "keybert": with_keybert}[tool](posts)
    rows = (
        {"id": p["id"], "keyphrases": [k for k, _ in own]}
        for p, own in zip(posts, found, strict=True)
    )
    Path(out).write_text("".join(json.dumps(row) + "\n" for row in rows))
