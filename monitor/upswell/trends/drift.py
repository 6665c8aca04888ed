"""Notice when the topics stop describing what people write."""

from dataclasses import dataclass, field
from statistics import fmean, pstdev

from river.drift import PageHinkley

from upswell.arrays import Flags, Floats

BLOCK_POSTS = 64
_REFERENCE_BLOCKS = 30
_KEPT_BLOCKS = 400
_RECENT_BLOCKS = 5
# A change must be clear of the noise, and also large enough to be worth anyone's time.
_LEAST_FIT_LOSS = 0.04
_LEAST_UNASSIGNED_GAIN = 0.05


@dataclass(frozen=True)
class Drift:
    measure: str
    before: float
    now: float


@dataclass
class FitHistory:
    """Plain numbers, so that it can be stored. river's detector is run over them afresh."""

    fit: list[float] = field(default_factory=list)
    unassigned: list[float] = field(default_factory=list)
    waiting: list[list[float]] = field(default_factory=list)

    def add(self, fits: Floats, unassigned: Flags) -> None:
        self.waiting += [
            [round(f, 4), u] for f, u in zip(fits.tolist(), unassigned.tolist(), strict=True)
        ]
        while len(self.waiting) >= BLOCK_POSTS:
            block, self.waiting = self.waiting[:BLOCK_POSTS], self.waiting[BLOCK_POSTS:]
            self.fit = [*self.fit, round(fmean(f for f, _ in block), 4)][-_KEPT_BLOCKS:]
            self.unassigned = [*self.unassigned, fmean(u for _, u in block)][-_KEPT_BLOCKS:]

    def drift(self) -> Drift | None:
        for measure, values, sign, least in (
            ("unassigned share", self.unassigned, 1, _LEAST_UNASSIGNED_GAIN),
            ("fit", self.fit, -1, _LEAST_FIT_LOSS),
        ):
            if len(values) <= _REFERENCE_BLOCKS + _RECENT_BLOCKS:
                continue
            earlier, now = values[:-_RECENT_BLOCKS], fmean(values[-_RECENT_BLOCKS:])
            if sign * (now - fmean(earlier)) < least:
                continue
            scale = max(pstdev(values[:_REFERENCE_BLOCKS]), least / 4)
            detector = PageHinkley(_REFERENCE_BLOCKS, delta=1, threshold=15, mode="up")
            for value in values:
                detector.update(sign * value / scale)
                if detector.drift_detected:
                    return Drift(measure, fmean(earlier), now)
        return None
