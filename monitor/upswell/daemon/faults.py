"""What counts as a fault of the feed. No I/O. Times are moments of the wall clock.

Silence is judged by when records arrive and never by their dates, so old data is no fault.
"""

from dataclasses import dataclass, field

from upswell.calendar import DAY, HOUR, MINUTE, SECOND, WEEK

LEAST_SILENCE = HOUR
FIRST_WEEK_SILENCE = 3 * DAY  # until a whole week has been seen, a quiet weekend may be usual
_HABIT = 4 * WEEK
_SURGE_REJECTS = 10
_BLOCK_POSTS = 50
_SURGE_SHARES = (0.2, 0.9)  # three times the usual share, within these


@dataclass(frozen=True)
class Fault:
    subject: str  # one incident is open for each
    label: str
    summary: str
    since: int
    sudden: bool = False  # it is reported without waiting to see whether it lasts


@dataclass
class Pulse:
    """When a figure that should keep moving last did, and the pauses that it has made."""

    figure: int
    watched_since: int
    moved_at: int
    pauses: list[list[int]] = field(default_factory=list)  # start and length

    def see(self, figure: int, now: int) -> None:
        """Only what is seen counts as a pause, so the daemon's own downtime is no habit."""
        if figure != self.figure:
            self.figure, self.moved_at = figure, now
            self.pauses = [pause for pause in self.pauses if sum(pause) > now - _HABIT]
        elif now - self.moved_at >= LEAST_SILENCE // 2:
            self.pauses = [*self._ended(), [self.moved_at, now - self.moved_at]]

    def habit(self) -> int:
        """Twice the longest usual pause. Once two weekends are in, the longest is an outage."""
        lengths = sorted((length for _, length in self._ended()), reverse=True)
        outages = self.moved_at - self.watched_since > 2 * WEEK + DAY
        return 2 * max(lengths[outages:], default=0)

    def allowed_silence(self) -> int:
        learned = self.moved_at - self.watched_since >= WEEK
        return max(self.habit(), LEAST_SILENCE if learned else FIRST_WEEK_SILENCE)

    def _ended(self) -> list[list[int]]:
        return [pause for pause in self.pauses if pause[0] != self.moved_at]


@dataclass
class RejectShare:
    """Judges posts in blocks, so that a thin stream is judged as well as a busy one."""

    read: int
    rejected: int
    surge: list[int] = field(default_factory=list)  # rejected and read, in its latest block

    def see(self, read: int, rejected: int) -> None:
        new, bad = read - self.read, rejected - self.rejected
        if bad < 0 or new < bad:  # rejects were retried or erased
            self.read, self.rejected = read, rejected
        elif new >= _BLOCK_POSTS or bad >= _SURGE_REJECTS:
            least, most = _SURGE_SHARES
            limit = min(max(3 * self.rejected / max(self.read, 1), least), most)
            over = bad >= limit / 2 * new if self.surge else bad >= max(limit * new, _SURGE_REJECTS)
            self.read, self.rejected, self.surge = read, rejected, [bad, new] if over else []


def in_words(duration: int) -> str:
    units = ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes"))
    length, name = next((unit for unit in units if duration >= 2 * unit[0]), (SECOND, "seconds"))
    return f"{duration // length} {name}"
