"""How far evaluation has come. With the stored posts, it is all that a restart needs."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from upswell.records import FIRST_FIT_POSTS
from upswell.trends.drift import FitHistory


@dataclass
class Progress:
    now: int  # every tick before this moment is done
    next_day: int  # the first day that has not been closed,
    next_volume_day: int  # tested for volume,
    next_week: int  # or, for a week, tested topic by topic
    batch: int = 0  # the last one whose late posts have been seen
    flags_batch: int = 0
    next_fit_posts: int = FIRST_FIT_POSTS
    learned_until: int = 0
    # Sums over the posts learned since the last publication: see Modeller.close_week.
    compared: int = 0
    moved: int = 0
    gain: float = 0
    fit: FitHistory = field(default_factory=FitHistory)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Progress":
        return replace(cls(**stored), fit=FitHistory(**stored["fit"]))
