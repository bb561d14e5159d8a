"""People's choices in the posts that they have not finished, kept apart from the gold."""

import json
import shutil
from pathlib import Path
from typing import Any

from harness.data.judgements.record import text_hash
from harness.review.first_gold.suggestions import PostToLabel
from harness.runtime.errors import InputError
from harness.runtime.locks import locked_beside
from harness.runtime.paths import replacing


class Drafts:
    """The drafts are in a hidden file beside the gold. It is deleted once it holds none."""

    def __init__(self, gold: Path) -> None:
        self._gold, self._path = gold, gold.with_name(f".{gold.name}.unfinished")

    def of(self, offered: PostToLabel, by: str) -> list[Any] | None:
        return self._read().get(_key(offered, by))

    def save(self, offered: PostToLabel, by: str, choices: list[Any] | None) -> None:
        """Replace this person's draft of a post, or with None, drop it."""
        with locked_beside(self._gold):
            drafts = self._read() | {_key(offered, by): choices}
            drafts = {key: draft for key, draft in drafts.items() if draft}
            if not drafts:
                self._path.unlink(missing_ok=True)
                return
            with replacing(self._path, durable=True) as replacement:
                replacement.write_text(json.dumps(drafts), "utf-8")
                if self._gold.exists():  # The user may have made it private.
                    shutil.copymode(self._gold, replacement)

    def _read(self) -> dict[str, list[Any] | None]:
        try:
            return dict(json.loads(self._path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (ValueError, TypeError):
            raise InputError(f"{self._path} is damaged. Delete it: it holds no gold.") from None


def _key(offered: PostToLabel, by: str) -> str:
    """The key names the system, so that no draft brings suggestions into blind labelling."""
    return json.dumps([by, offered.post.id, text_hash(offered.post), offered.system])
