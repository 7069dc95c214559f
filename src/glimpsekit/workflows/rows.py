"""The rows of an analysis: of speech in a known noise, of a processed recording, or blind.

Each audio channel gets its own row.
"""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import FrontEnd, Mask
from glimpsekit.errors import InputError
from glimpsekit.measures.delay import MAX_DELAY_S, delay_at_10_khz, overlap
from glimpsekit.measures.envelopes import RATE_HZ, Reference, at_10_khz
from glimpsekit.measures.intelligibility import compare
from glimpsekit.measures.sparseness.whole import kurtosis, robust_kurtosis
from glimpsekit.measures.suite import Listening, Masker, Mixture, Speech, attempt
from glimpsekit.parallel import Progress
from glimpsekit.workflows.staging import Staged

Record = dict[str, Any]

BLIND = ("blind_gp", "kurtosis", "robust_kurtosis")
PAIRED = ("stoi", "estoi", "kurtosis")
_LENGTH_SLACK_S = 0.1  # what a system's last frames may add or drop


class Sweep:
    """One staged scene at any SNR. A sweep of the same speech, `like`, lends its analyses."""

    def __init__(
        self,
        staged: Staged,
        listening: Listening,
        *,
        like: Sweep | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.staged, self._listening = staged, listening
        self._ears = staged.scene.split()
        if like and like.staged.scene.target is staged.scene.target:
            speeches = [masker.speech for masker in like.maskers]
        else:
            speeches = [Speech(ear.target, progress) for ear in self._ears]
        self.maskers: list[Masker] = [
            Masker(ear.masker, speech) for ear, speech in zip(self._ears, speeches, strict=True)
        ]

    def mixtures(self, snr_db: float | None) -> list[Mixture]:
        """The mixture at each audio channel."""
        gain_db = self.staged.gain_db(snr_db)
        return [Mixture(masker, gain_db, self._listening) for masker in self.maskers]

    def table(self, snrs_db: Sequence[float], names: Sequence[str]) -> list[Record]:
        """The rows at each SNR, or with none, those of the scene as it stands."""
        if not snrs_db:
            return self.rows(None, names)
        return [row for snr_db in snrs_db for row in self.rows(snr_db, names)]

    def rows(self, snr_db: float | None, names: Sequence[str]) -> list[Record]:
        mixtures, target = self.mixtures(snr_db), self.staged.scene.target
        label = {"snr_db": _finite(self.staged.snr_db) if snr_db is None else snr_db}
        rows = [{**label, **mixture.record(names)} for mixture in mixtures]
        if len(rows) > 1:
            for row, ear in zip(rows, self._ears, strict=True):
                row["ear_snr_db"] = _finite(ear.snr_db - mixtures[0].gain_db)
            if "gp" in names:
                either = np.any([mixture.glimpsed() for mixture in mixtures], axis=0).mean()
                rows = [{**row, "gp_either_ear": float(either)} for row in rows]
        return _finished(rows, [*self.staged.scene.notes, *FrontEnd().notes(target.rate_hz)])


def blind_rows(noisy: Sound, names: Sequence[str], mask: Mask | None) -> list[Record]:
    """What a noisy recording tells by itself. `mask` is the detector's, if `blind_gp` is wanted."""
    shares = np.atleast_1d(mask.proportion) if mask else np.zeros(noisy.audio_channels)
    rows = []
    for track, share in zip(noisy.split(), shares, strict=True):
        measures = {
            "blind_gp": functools.partial(float, share),
            "kurtosis": functools.partial(kurtosis, track),
            "robust_kurtosis": functools.partial(robust_kurtosis, track),
        }
        rows.append(attempt({name: measures[name] for name in names}))
    return _finished(rows, FrontEnd().notes(noisy.rate_hz))


def paired_rows(clean: Sound, processed: Sound, names: Sequence[str]) -> list[Record]:
    """A processed recording against its clean speech, after any delay has been taken out.

    The two may differ in rate. Mono speech is the reference for every audio channel.
    """
    if clean.audio_channels not in (1, processed.audio_channels):
        raise InputError(
            f"the clean speech has {clean.audio_channels} audio channels and the processed has "
            f"{processed.audio_channels}; pick one with --audio-channel"
        )
    references = clean.split() * (processed.audio_channels // clean.audio_channels)
    pairs = zip(references, processed.split(), strict=True)
    return _finished([_paired_row(*tracks, names) for tracks in pairs], ())


def _paired_row(clean: Sound, processed: Sound, names: Sequence[str]) -> Record:
    first, second = at_10_khz(clean), at_10_khz(processed)
    delay = delay_at_10_khz(first, second)
    if abs(len(second) - len(first)) > abs(delay) + _LENGTH_SLACK_S * RATE_HZ:
        raise InputError(
            f"the clean speech lasts {clean.duration_s:.2f} s and the processed "
            f"{processed.duration_s:.2f} s, which no delay of up to {MAX_DELAY_S} s explains; "
            "give the same stretch of each, with --trim if the set was mixed with it"
        )
    first, second = overlap(first, second, delay)

    @functools.cache
    def envelopes() -> tuple[Reference, np.ndarray]:
        reference = Reference(first)
        return reference, reference.envelopes_of(second)

    measures: dict[str, Callable[[], float]] = {
        "stoi": lambda: compare(*envelopes(), extended=False),
        "estoi": lambda: compare(*envelopes(), extended=True),
        "kurtosis": lambda: kurtosis(processed),
    }
    return {**attempt({name: measures[name] for name in names}), "delay_s": delay / RATE_HZ}


def _finished(rows: list[Record], notes: Iterable[str]) -> list[Record]:
    if len(rows) > 1:
        rows = [{"audio_channel": index, **row} for index, row in enumerate(rows)]
    return [{**row, "notes": text} for row in rows] if (text := " ".join(notes)) else rows


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
