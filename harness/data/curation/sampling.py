"""Drawing a seeded sample from a stream of posts, while holding no more than the sample."""

import hashlib
import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.data.metadata import Column, value_name
from harness.data.post import Post
from harness.runtime.errors import InputError

WeightedPost = tuple[Post, float | None]
"""A post and its sampling weight, if it has one."""

_FEWEST_PER_STRATUM = 2


@dataclass
class Reservoir:
    """The posts of one stratum that are in the sample so far."""

    name: str
    seen: int = 0
    held: list[tuple[int, int, WeightedPost]] = field(default_factory=list)
    """A heap of (priority, place in the file, post). The lowest priority is dropped first."""

    @property
    def weight(self) -> float:
        return self.seen / len(self.held)


def draw(posts: Iterable[WeightedPost], size: int, seed: int, by: Column | None) -> list[Reservoir]:
    """Share the sample equally among the values of `by`. A small stratum gives all that it has.

    Each post beyond `size` pushes one out of the fullest reservoir. Its own is preferred, so that
    a reservoir that has lost a post never grows again, and stays a random sample of its stratum.
    """
    reservoirs: dict[str, Reservoir] = {}
    for position, (post, weight) in enumerate(posts):
        name = value_name(by(post)) if by else ""
        if (reservoir := reservoirs.get(name.casefold())) is None:
            reservoir = reservoirs[name.casefold()] = Reservoir(name)
            if by and _FEWEST_PER_STRATUM * len(reservoirs) > size:
                raise InputError(
                    f"The column {by.name!r} has too many values for a sample of {size:,}: each "
                    f"needs {_FEWEST_PER_STRATUM} posts. Draw more, or choose another column."
                )
        has_lost_a_post = reservoir.seen > len(reservoir.held)
        reservoir.seen += 1
        heapq.heappush(reservoir.held, (_priority(post, seed, weight), -position, (post, weight)))
        if position >= size:
            rivals = () if has_lost_a_post else reservoirs.values()
            heapq.heappop(max([reservoir, *rivals], key=lambda rival: len(rival.held)).held)
    if by and list(reservoirs) == [""]:
        raise by.missing()
    return list(reservoirs.values())


def in_file_order(reservoirs: Iterable[Reservoir]) -> list[tuple[WeightedPost, float]]:
    """Return each drawn post with the number of its stratum's posts that it stands for."""
    drawn = {-place: (post, r.weight) for r in reservoirs for _, place, post in r.held}
    return [drawn[position] for position in sorted(drawn)]


def _priority(post: Post, seed: int, weight: float | None) -> int:
    """Hash a post's id with the seed, so that the file's order does not change the sample.

    A post with a weight was drawn once already. It needs a new priority, because a large stratum
    kept only its very highest, and so would fill a second sample.
    """
    key = f"{seed}/{post.id}" + (f"/{weight:.3g}" if weight else "")
    return -int.from_bytes(hashlib.sha256(key.encode()).digest())
