"""A run's posts without their labels, as a sequence that notices whether any system reads it."""

from collections.abc import Iterator, Sequence
from typing import Any

from harness.data.post import Post
from harness.runner.splits import Splits
from harness.runtime.errors import InputError


class WatchedCorpus(Sequence[Post]):
    """Unless a system reads these posts, a run keeps a copy of only those that it used."""

    def __init__(self, splits: Splits) -> None:
        self._posts, self._source = splits.corpus, splits.data.source
        self._is_partial = any(dataset.partial for dataset in splits.datasets)
        self.was_read = False

    def __getitem__(self, index: Any) -> Any:
        return self._read()[index]

    def __iter__(self) -> Iterator[Post]:
        return iter(self._read())

    def __len__(self) -> int:
        return len(self._read())

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy may be read in another process, so making one counts as reading."""
        return list, (self._read(),)

    def _read(self) -> list[Post]:
        if self._is_partial:
            raise InputError(
                f"A system needs every post of {self._source}, but the run kept only those that "
                "it used. Put the file back, or name it with --data or --train."
            )
        self.was_read = True
        return self._posts
