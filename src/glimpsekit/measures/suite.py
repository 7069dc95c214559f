"""Many measures of one speech in many maskers at many SNRs, with nothing computed twice.

A ratemap, a spectrum and STOI's transforms all scale with gain, so each sound is analysed once, and
only when a measure that was asked for needs it. HEGP and DWGP alone filter each mixture.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from glimpsekit.audio import Sound, rms_db
from glimpsekit.auditory import Mask, Ratemap, ratemap
from glimpsekit.errors import UndefinedError, check_choice, check_count, check_number
from glimpsekit.measures import speech_index
from glimpsekit.measures.envelopes import Reference, Resampled
from glimpsekit.measures.glimpsing import THRESHOLD_DB, glimpsed
from glimpsekit.measures.indices import Indices, index_ratemap
from glimpsekit.measures.intelligibility import compare
from glimpsekit.measures.names import MEASURES
from glimpsekit.measures.sparseness.whole import kurtosis
from glimpsekit.parallel import Progress
from glimpsekit.scenes.scene import Scene, check_scene

_FAMILIES = {"hegp": "extended_gp", "dwgp": "extended_gp", "estoi": "stoi"}


@dataclass(frozen=True)
class Listening:
    """What the measures assume. `threshold_db` and `least_area` are those of `glimpses`, for `gp`.

    `speech_db_spl` replaces the published level of each index, and `audiogram` enters the SII.
    """

    threshold_db: float = THRESHOLD_DB
    least_area: int = 1
    speech_db_spl: float | None = None
    audiogram: speech_index.Audiogram | None = None

    def __post_init__(self) -> None:
        check_number("threshold_db", self.threshold_db)
        check_count("least_area", self.least_area)
        speech_index.calibration_db(0, self.speech_db_spl, 0)
        speech_index.hearing_levels_db(self.audiogram)


def measure(scene: Scene, *, names: Iterable[str] | None = None, **listening: Any) -> Any:
    """A scene's measures as {name: value}: all of `MEASURES`, or those in `names`.

    An undefined value is None, and the entry `reason` says why. Several audio channels give a list
    with a dictionary for each. `listening` takes the fields of `Listening`.
    """
    check_scene(scene)
    chosen, assumed = choose(names, MEASURES), Listening(**listening)
    records = [_one_ear(ear, chosen, assumed) for ear in scene.split()]
    return records[0] if len(records) == 1 else records


def _one_ear(scene: Scene, names: Iterable[str], listening: Listening) -> dict[str, Any]:
    # With no other SNR to come, an analysis is dropped once the measures that share it are done.
    @functools.lru_cache(maxsize=1)
    def mixture(family: str) -> Mixture:
        return Mixture(Masker(scene.masker, Speech(scene.target)), 0.0, listening)

    def value(name: str) -> float:
        return getattr(mixture(_FAMILIES.get(name, name)), name)()

    ordered = sorted(names, key=list(MEASURES).index)
    record = attempt({name: functools.partial(value, name) for name in ordered})
    return {**dict.fromkeys(names), **record}


def choose(names: Iterable[str] | None, known: Iterable[str]) -> tuple[str, ...]:
    """`names` once each, or all that are `known`."""
    known = tuple(known)
    wanted = known if names is None else [names] if isinstance(names, str) else names
    return tuple(dict.fromkeys(check_choice("the measure", name, known) for name in wanted))


def attempt(measures: Mapping[str, Callable[[], float]]) -> dict[str, Any]:
    """Each measure's value, or None with the cause under `reason`."""
    record: dict[str, Any] = {}
    undefined: dict[str, list[str]] = {}
    for name, compute in measures.items():
        try:
            record[name] = float(compute())
        except UndefinedError as error:
            record[name] = None
            undefined.setdefault(str(error), []).append(name)
    if undefined:
        record["reason"] = " ".join(f"{', '.join(n)}: {why}." for why, n in undefined.items())
    return record


def _labelled(progress: Progress | None, label: str) -> Progress | None:
    return None if progress is None else lambda _, done, total: progress(label, done, total)


class _Analysed:
    """A mono sound and its analyses, each made on first use."""

    _what: str

    def __init__(self, sound: Sound, progress: Progress | None = None) -> None:
        self.sound, self.progress = sound, progress

    @cached_property
    def ratemap(self) -> Ratemap:
        return ratemap(self.sound, progress=_labelled(self.progress, f"Ratemap of {self._what}"))

    @cached_property
    def index_ratemap(self) -> Ratemap:
        return index_ratemap(self.sound, _labelled(self.progress, f"Indices: {self._what}"))

    @cached_property
    def spectrum_db(self) -> np.ndarray:
        return speech_index.spectrum_levels_db(self.sound)


class Speech(_Analysed):
    """The clean speech, which serves any number of maskers."""

    _what = "the speech"

    @cached_property
    def level_db(self) -> float:
        return rms_db(self.sound)

    @cached_property
    def reference(self) -> Reference:
        return Reference(Resampled(self.sound))


class Masker(_Analysed):
    """A masker aligned with the speech, which serves any number of SNRs."""

    _what = "the noise"

    def __init__(self, sound: Sound, speech: Speech) -> None:
        super().__init__(sound, speech.progress)
        self.speech = speech

    def with_speech(self, gain_db: float) -> Sound:
        samples = self.sound.samples * 10 ** (float(gain_db) / 20)
        samples += self.speech.sound.samples
        return Sound(samples, self.sound.rate_hz)

    @cached_property
    def stoi_terms(self) -> tuple[np.ndarray, np.ndarray]:
        return self.speech.reference.masker_terms(Resampled(self.sound))


class Mixture:
    """The speech plus its masker at one gain. It has a method for each of `MEASURES`."""

    def __init__(self, masker: Masker, gain_db: float, listening: Listening) -> None:
        self.speech, self.masker = masker.speech, masker
        self.gain_db, self.listening = gain_db, listening

    def record(self, names: Iterable[str]) -> dict[str, Any]:
        return attempt({name: getattr(self, name) for name in names})

    @property
    def sound(self) -> Sound:
        """Mixed anew each time: that is quick, and an hour of it is too large to keep."""
        return self.masker.with_speech(self.gain_db)

    def mask(self) -> Mask:
        return Mask(self.glimpsed(), self.speech.ratemap.centres_hz, self.speech.ratemap.hop_s)

    def glimpsed(self) -> np.ndarray:
        return glimpsed(
            self.speech.ratemap,
            self.masker.ratemap,
            gain_db=self.gain_db,
            threshold_db=self.listening.threshold_db,
            least_area=self.listening.least_area,
        )

    def gp(self) -> float:
        cells = self.glimpsed()
        return np.count_nonzero(cells) / cells.size

    def extended_gp(self) -> float:
        return self._indices.extended_gp()

    def hegp(self) -> float:
        return self._indices.hegp()

    def dwgp(self) -> float:
        return self._indices.dwgp()

    def kurtosis(self) -> float:
        return kurtosis(self.sound)

    def stoi(self) -> float:
        return compare(self.speech.reference, self._envelopes, extended=False)

    def estoi(self) -> float:
        return compare(self.speech.reference, self._envelopes, extended=True)

    def sii(self) -> float:
        shift_db = speech_index.calibration_db(
            self.speech.level_db, self.listening.speech_db_spl, speech_index.NORMAL_SPEECH_DB_SPL
        )
        return speech_index.sii_from_spectra(
            self.speech.spectrum_db + shift_db,
            self.masker.spectrum_db + shift_db + self.gain_db,
            hearing_db=speech_index.hearing_levels_db(self.listening.audiogram),
        )

    @cached_property
    def _indices(self) -> Indices:
        return Indices(
            self.speech.index_ratemap,
            self.masker.index_ratemap,
            functools.partial(self.masker.with_speech, self.gain_db),
            gain_db=self.gain_db,
            speech_db=self.speech.level_db,
            speech_db_spl=self.listening.speech_db_spl,
            progress=_labelled(self.speech.progress, "Indices: the mixture"),
        )

    @cached_property
    def _envelopes(self) -> np.ndarray:
        gain = 10 ** (self.gain_db / 20)
        return self.speech.reference.mixture_envelopes(self.masker.stoi_terms, gain)
