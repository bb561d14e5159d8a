"""The one account of what has been spent, and the budget that it must stay within."""

import asyncio
import hashlib
import json
from dataclasses import astuple, dataclass
from io import FileIO
from math import inf
from operator import sub
from pathlib import Path

from harness.data.prediction import Reply
from harness.llm.failures import Failure, Kind
from harness.llm.request import canonical_json
from harness.runtime.errors import IncompleteError, InputError
from harness.runtime.locks import lock
from harness.runtime.paths import storing

_ROUNDING = 1e-9  # what sums of dollars may leave behind
_RECORD_BYTES = 128


@dataclass(frozen=True)
class Spending:
    """The number and the cost of some replies that were paid for."""

    calls: int = 0
    known_usd: float = 0
    unpriced_calls: int = 0

    @property
    def usd(self) -> float | None:
        """What they cost, or None if the cost of any one is unknown."""
        return None if self.unpriced_calls else self.known_usd

    def __add__(self, other: "Spending") -> "Spending":
        unpriced = self.unpriced_calls + other.unpriced_calls
        return Spending(self.calls + other.calls, self.known_usd + other.known_usd, unpriced)

    def __sub__(self, other: "Spending") -> "Spending":
        return Spending(*map(sub, astuple(self), astuple(other)))


class Ledger:
    """Amounts are in US dollars.

    Under a budget, each call reserves the most that it could cost until its bill is known. A call
    whose bill never becomes known, such as one that timed out, counts against the budget in full.
    """

    def __init__(self, budget: float | None = None) -> None:
        self.budget = budget
        self.spending = Spending()
        """The replies that this process has received."""
        self.margin = 0.0
        """This is added to each reservation, once a call has cost more than its ceiling."""
        self._earlier = 0.0  # what earlier attempts at the same work may have been billed
        self._unconfirmed = self._in_flight = self._in_batches = 0.0
        self._calls_in_flight = 0
        self._settled = asyncio.Event()
        self._file: FileIO | None = None

    @property
    def remaining(self) -> float:
        """What is left of the budget, before reservations."""
        return inf if self.budget is None else self.budget - self._used

    @property
    def _used(self) -> float:
        return self._earlier + self.spending.known_usd + self._unconfirmed

    def allows(self, amount: float) -> bool:
        return not amount or self._in_flight + self._in_batches + amount <= self.remaining

    def refusal(self, amount: float) -> Failure:
        parts = [f"${self.spending.known_usd:.4f} of ${self.budget:g} is spent"]
        if self._earlier:
            parts.append(f"${self._earlier:.4f} went on earlier attempts at this work")
        if self._unconfirmed:
            parts.append(f"${self._unconfirmed:.4f} may be billed for calls that gave no bill")
        parts.append(f"and one more call could cost up to ${amount:.4f}")
        return Failure(Kind.BUDGET, ", ".join(parts))

    async def reserve(self, ceiling: float, overrun: float) -> float:
        """Reserve money for a single call once others have left room, and return the amount.

        Calls go side by side only while the budget would cover an `overrun` on every one of them.
        """
        while self._calls_in_flight and not self.allows(
            ceiling + self.margin + overrun * (self._calls_in_flight + 1)
        ):
            self._settled.clear()
            await self._settled.wait()
        if not self.allows(amount := ceiling + self.margin):
            raise self.refusal(amount)
        self._calls_in_flight += 1
        self._in_flight += amount
        self._save()
        return amount

    def release(self, amount: float) -> None:
        self._calls_in_flight -= 1
        self._in_flight -= amount
        self._settled.set()
        self._save()

    def reserve_for_batch(self, amount: float) -> None:
        """A batch's own file remembers its reservation, so the ledger does not save it."""
        self._in_batches += amount

    def release_from_batch(self, amount: float) -> None:
        self._in_batches -= amount
        self._save()

    def record(self, reply: Reply, reserved: float) -> None:
        cost = reply.cost_usd
        self.spending += Spending(1, cost or 0, int(cost is None))
        if cost is None:
            self.record_unconfirmed(reserved)
        elif cost > reserved - self.margin + _ROUNDING:
            self.margin = max(self.margin, 2 * cost)

    def record_unconfirmed(self, reserved: float) -> None:
        self._unconfirmed += reserved

    def resume(self, cache: Path, work: object, *, read_only: bool = False) -> None:
        """Count what earlier attempts at this `work` used of its budget, and save what this uses.

        `work` is any JSON value that is the same each time that the command is repeated.
        """
        if self.budget is None:
            return
        path = _record_path(cache, work)
        if not read_only:
            with storing(path):
                path.parent.mkdir(exist_ok=True)
                path.touch()
                self._file = FileIO(path, "r+")
            if not lock(self._file.fileno()):
                raise IncompleteError(
                    "Another process is doing the same work under this budget. Run this when it "
                    "has finished."
                )
        elif not path.exists():
            return
        # Closing a second handle on the file would release the lock.
        if saved := self._file.read() if self._file else path.read_bytes():
            try:
                record = json.loads(saved)
                self._earlier, self.margin = float(record["used_usd"]), float(record["margin_usd"])
            except (ValueError, LookupError, TypeError):
                raise InputError(
                    f"{path}, the record of what this work has spent, is damaged. Delete it to "
                    "count --budget from zero."
                ) from None

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _save(self) -> None:
        """Calls in flight are saved as if billed in full, in case the process is killed."""
        if self._file:
            used = self._used + self._in_flight
            record = json.dumps({"format": 1, "used_usd": used, "margin_usd": self.margin})
            with storing(Path(str(self._file.name))):
                self._file.seek(0)
                self._file.write(record.ljust(_RECORD_BYTES).encode())


def forget_spending(cache: Path, work: object) -> None:
    """The work is finished or is being started afresh, so its next budget counts from zero."""
    path = _record_path(cache, work)
    with storing(path):
        path.unlink(missing_ok=True)


def _record_path(cache: Path, work: object) -> Path:
    return cache / "budgets" / f"{hashlib.sha256(canonical_json(work).encode()).hexdigest()}.json"
