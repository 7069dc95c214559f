"""Binaural scenes: speech and maskers placed around a head."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.errors import InputError, check_choice
from glimpsekit.parallel import Seed, generator
from glimpsekit.scenes.hrtf import HeadResponses, kemar, read_sofa
from glimpsekit.scenes.mixing import masker_gain_db, mix
from glimpsekit.scenes.scene import Scene
from glimpsekit.storage import PathLike

SNR_PLACES = {
    "sources": "at the sources, before the head",
    "ears": "for the two ears' summed power",
    "better_ear": "at the better ear",
}


def spatialize(
    speech: Sound,
    noise: Sound | Sequence[Sound],
    *,
    snr_db: float,
    target_deg: float = 0.0,
    masker_deg: float | Sequence[float] = 0.0,
    snr_at: str = "sources",
    level: str = "rms",
    hrtf: HeadResponses | PathLike | None = None,
    offset_s: float | None = None,
    rng: Seed = 0,
) -> Scene:
    """Mono speech and maskers as two ears receive them: a scene of (left, right).

    Azimuth 0 is in front and +90 on the left; the nearest measured direction is taken. Give a noise
    for each of `masker_deg`, or one for all, of which each place gets another stretch. Maskers are
    equally loud at their sources, and `snr_db` is against their sum.

    `snr_at` says where `snr_db` holds: at the "sources", so that the head's shadow adds its
    benefit; for the summed power of the "ears"; or at the "better_ear". The scene's notes give the
    SNR at each ear, as does `[ear.snr_db for ear in scene.split()]`. `hrtf` is a SOFA file, by
    default the KEMAR dummy head. `level` and `offset_s` are those of `mix`.
    """
    check_choice("snr_at", snr_at, SNR_PLACES)
    head = hrtf if isinstance(hrtf, HeadResponses) else read_sofa(hrtf) if hrtf else kemar()
    azimuths = np.ravel(masker_deg).tolist()
    sources = _sources(speech, noise, len(azimuths), offset_s, generator(rng))
    target = head.place(speech, target_deg)
    images = (head.place(s.masker, deg) for s, deg in zip(sources, azimuths, strict=True))
    heard = Scene(target, _sum(images))
    judged = {
        "sources": [Scene(speech, _sum(source.masker for source in sources))],
        "ears": [heard],
        "better_ear": heard.split(),
    }[snr_at]
    gain_db = max(masker_gain_db(scene, snr_db=snr_db, level=level) for scene in judged)

    notes = list(dict.fromkeys(note for source in sources for note in source.notes))
    notes += [
        f"No response was measured at {deg:g} degrees, so that at {nearest:g} was used."
        for deg in (target_deg, *azimuths)
        if abs((nearest := head.nearest_deg(deg)) - deg) > 0.01
    ]
    ears_db = [ear.snr_db - gain_db for ear in heard.split()]
    notes.append(
        f"The SNR of {snr_db:g} dB holds {SNR_PLACES[snr_at]}. From left to right, the ears get "
        f"{' and '.join(f'{ear_db:+.1f}' for ear_db in ears_db)} dB."
    )
    recipe = {
        "noise_offset_s": sources[0].recipe["noise_offset_s"],
        "masker_gain_db": sources[0].recipe["masker_gain_db"] + gain_db,
        "left_snr_db": ears_db[0],
        "right_snr_db": ears_db[-1],
    }
    return Scene(target, heard.masker.gained(gain_db), tuple(notes), recipe)


def _sources(
    speech: Sound,
    noise: Sound | Sequence[Sound],
    places: int,
    offset_s: float | None,
    rng: np.random.Generator,
) -> list[Scene]:
    """The speech with each place's stretch of noise, at 0 dB."""
    noises = list(noise) if isinstance(noise, Sequence) else [noise]
    if places == 0 or len(noises) not in (1, places):
        raise InputError(
            f"there are {len(noises)} noises and {places} masker azimuths; give an azimuth for "
            "each noise, or one noise for all"
        )
    scenes = [mix(speech, one, snr_db=0, offset_s=offset_s, rng=rng) for one in noises]
    # Stretches of one noise are spread evenly over it, so that no two places play the same.
    first_s, length_s = scenes[0].recipe["noise_offset_s"], noises[0].duration_s
    for place in range(len(noises), places):
        start_s = (first_s + length_s * place / places) % length_s
        scenes.append(mix(speech, noises[0], snr_db=0, offset_s=start_s))
    return scenes


def _sum(sounds: Iterable[Sound]) -> Sound:
    return functools.reduce(lambda a, b: Sound(a.samples + b.samples, a.rate_hz), sounds)
