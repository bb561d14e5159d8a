"""Waiting out an outage of a model that has been answering."""

import asyncio
import time
from math import ceil

from harness.llm.failures import Failure, Kind
from harness.runtime.progress import Progress, note

PATIENCE_SECONDS = 15 * 60
_FAILURES, _POSTS = 5, 3  # in a row, with no reply between them, make an outage
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.25, 10
_QUIET_SECONDS = 1  # a shorter outage is not worth a message
_NOTE_EVERY_SECONDS = 30


class Outage:
    """It tells an outage from a few failures, and spaces out the calls that probe for its end."""

    def __init__(self, name: str, progress: Progress) -> None:
        self._name, self._progress = name, progress
        self._failures = 0
        self._posts: set[str] = set()
        self._began: float | None = None
        self._noted: float | None = None
        self._cause = ""
        self._retry_after = self._last_reply = self._next_rate_note = 0.0

    @property
    def ongoing(self) -> bool:
        return self._began is not None

    @property
    def too_long(self) -> bool:
        return self._began is not None and time.monotonic() - self._began > PATIENCE_SECONDS

    def failed(self, key: str, first_failed: float, failure: Failure, cause: str) -> None:
        """`first_failed` is when this post first failed, and `cause` is shown to the user."""
        self._cause, self._retry_after = cause, failure.retry_after or 0
        # A post that was already failing while others were answered may be the trouble itself.
        suspect = first_failed < self._last_reply
        if suspect and failure.kind not in (Kind.UNREACHABLE, Kind.UNAVAILABLE):
            return
        self._failures += 1
        self._posts.add(key)
        of_endpoint = (
            len(self._posts) >= _POSTS
            or failure.kind is Kind.UNREACHABLE
            or (failure.kind is Kind.UNAVAILABLE and not suspect)
        )
        if of_endpoint and self._failures >= _FAILURES and not self.ongoing:
            self._began = time.monotonic()

    def rate_limited(self, seconds: float, cause: str) -> None:
        """Tell the user of a long wait, which would otherwise look like a hang."""
        if seconds > _LONGEST_PAUSE / 2 and time.monotonic() > self._next_rate_note:
            self._next_rate_note = time.monotonic() + _NOTE_EVERY_SECONDS
            note(f"{self._name} is rate limited ({cause}). Trying again in {seconds:.0f} s.")

    def answered(self) -> None:
        self._last_reply = time.monotonic()
        if self._noted is not None:
            self._progress.show_status(self._name, "")
            note(f"{self._name} is answering again.")
        self._failures, self._began, self._noted = 0, None, None
        self._posts.clear()

    async def wait_to_probe(self) -> None:
        """Count down to the next probe. The pause grows with the outage."""
        began, now = self._began or 0, time.monotonic()
        pause = max(_SHORTEST_PAUSE, (now - began) / 2, self._retry_after)
        due = now + min(pause, _LONGEST_PAUSE)
        while self.ongoing and (now := time.monotonic()) < due:
            if now - began > _QUIET_SECONDS:
                self._show(now, due - now, began + PATIENCE_SECONDS - now)
            await asyncio.sleep(min(due - now, _SHORTEST_PAUSE))

    def _show(self, now: float, until_probe: float, until_stop: float) -> None:
        minutes, seconds = divmod(max(0, round(until_stop)), 60)
        countdown = f"trying again in {ceil(until_probe)} s, giving up in {minutes}:{seconds:02}"
        on_bar = self._progress.show_status(self._name, f"paused, {countdown}")
        if self._noted is None or (not on_bar and now - self._noted > _NOTE_EVERY_SECONDS):
            self._noted = now
            note(f"{self._name} is not answering ({self._cause}). It is paused: {countdown}.")
