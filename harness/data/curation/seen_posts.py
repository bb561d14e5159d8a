"""Remembering the posts of a stream on disk, to recognise their copies in constant memory."""

import hashlib
import marshal
import sqlite3
from collections import defaultdict
from weakref import finalize

from harness.data.copies import MOST_POSTS_PER_HASH, Fingerprint, likeliest_copies
from harness.data.post import Post

_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE posts (position INTEGER PRIMARY KEY, texts BLOB);
    CREATE TABLE hashes (hash INTEGER, position INTEGER, PRIMARY KEY (hash, position)) WITHOUT ROWID
"""


class SeenPosts:
    def __init__(self) -> None:
        # With no name, SQLite makes a private temporary file, which is gone when the process ends.
        self._database = sqlite3.connect("", check_same_thread=False)
        finalize(self, self._database.close)
        self._database.executescript(_TABLES)

    def is_copy(self, post: Post) -> bool:
        """Say whether the post is a copy of an earlier one. If it is not, remember it."""
        fingerprint = Fingerprint(post)
        exact = set(map(_hash, fingerprint.exact))
        hashes = [*exact | fingerprint.sketch]
        query = f"SELECT hash, position FROM hashes WHERE hash IN ({','.join('?' * len(hashes))})"
        earlier: dict[int, list[int]] = defaultdict(list)
        for key, position in self._database.execute(query, hashes):
            earlier[key].append(position)
        candidates = map(self._fingerprint, likeliest_copies(earlier.values()))
        if not exact.isdisjoint(earlier) or any(map(fingerprint.is_copy, candidates)):
            return True
        texts = marshal.dumps((post.title, post.text))
        row = self._database.execute("INSERT INTO posts (texts) VALUES (?)", [texts]).lastrowid
        entries = [(key, row) for key in hashes if len(earlier[key]) < MOST_POSTS_PER_HASH]
        self._database.executemany("INSERT INTO hashes VALUES (?, ?)", entries)
        return False

    def _fingerprint(self, position: int) -> Fingerprint:
        query = "SELECT texts FROM posts WHERE position = ?"
        title, text = marshal.loads(self._database.execute(query, [position]).fetchone()[0])
        return Fingerprint(Post.model_construct(id="", title=title, text=text))


def _hash(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
