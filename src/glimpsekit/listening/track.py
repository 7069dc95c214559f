"""An up-down adaptive track to the speech reception threshold (SRT), as an immutable value."""

from dataclasses import dataclass, replace
from statistics import fmean

from glimpsekit.listening.settings import TrackSettings

_MOST_PUSHES = 5


@dataclass(frozen=True)
class Track:
    """A track between two trials. `snr_db` is the next level to present."""

    rules: TrackSettings
    max_snr_db: float
    snr_db: float
    presented_db: tuple[float, ...] = ()
    reversals: tuple[int, ...] = ()  # the trials at which the track turned
    direction: int = 0
    right_in_a_row: int = 0
    pushes: int = 0  # moves in a row that a limit held back

    def after(self, share_right: float) -> Track:
        """The track after a trial. Over half right counts as right; exactly half moves nothing."""
        track = replace(self, presented_db=(*self.presented_db, self.snr_db))
        if share_right == 0.5:
            return track
        if share_right > 0.5 and self.right_in_a_row + 1 < self.rules.down:
            return replace(track, right_in_a_row=self.right_in_a_row + 1)
        direction = -1 if share_right > 0.5 else 1
        reversals = self.reversals
        if direction == -self.direction:
            reversals += (len(self.presented_db),)
        # The move that makes a reversal already takes the next step size.
        steps = self.rules.steps_db
        wanted = self.snr_db + direction * steps[min(len(reversals), len(steps) - 1)]
        snr_db = min(max(round(wanted, 6), self.rules.min_snr_db), self.max_snr_db)
        return replace(
            track,
            snr_db=snr_db,
            reversals=reversals,
            direction=direction,
            right_in_a_row=0,
            pushes=self.pushes + 1 if snr_db == self.snr_db else 0,
        )

    @property
    def just_reversed(self) -> bool:
        """Whether the latest trial turned the track."""
        return self.reversals[-1:] == (len(self.presented_db) - 1,)

    @property
    def end(self) -> str | None:
        """Why the track has stopped, or None while it runs."""
        if self.pushes >= _MOST_PUSHES:
            return "upper limit" if self.direction > 0 else "lower limit"
        if len(self.reversals) == self.rules.reversals:
            return "reversals"
        if len(self.presented_db) == self.rules.trials:
            return (
                "trials" if len(self.reversals) > len(self.rules.steps_db) else "too few reversals"
            )
        return None

    @property
    def srt_db(self) -> float | None:
        """The mean SNR after the first reversal at the last step size, next level included.

        None for a track that is still running, or that ended without settling.
        """
        if self.end not in ("trials", "reversals"):
            return None
        settled = self.reversals[len(self.rules.steps_db) - 1]
        return fmean([*self.presented_db[settled + 1 :], self.snr_db])
