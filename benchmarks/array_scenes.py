"""Seeded two-microphone scenes for judging the streaming enhancer, in families."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyroomacoustics
from scipy import signal

import glimpsekit as gk
from glimpsekit.scenes.hrtf import kemar

RATE_HZ = 16_000
DURATION_S = 10
MICROPHONE_NOISE_DB = -30.0


class Material:
    """Speech and noises of one part of the data. The test part is never tuned on."""

    def __init__(self, data: Path, part: str) -> None:
        others = {
            "development": ["arctic/bdl", "arctic/slt", "lombard_grid/s30", "lombard_grid/s31"],
            "test": ["grid/s10", "grid/s11", "grid/s12", "lombard_grid/s39", "lombard_grid/s40"],
        }[part]
        self.talkers = [gk.corpus.read(data / "grid/s1", part=part)]
        self.talkers += [gk.corpus.read(data / name) for name in others]
        pool = [self._mono(u.trimmed()) for talker in self.talkers for u in talker[:10]]
        self.noises = {
            "speech-shaped": gk.speech_shaped_noise(pool, duration_s=30),
            "modulated": gk.modulated_noise(pool, talkers=3, duration_s=30),
            "4 talkers": gk.babble(pool, talkers=4, duration_s=30),
            "16 talkers": gk.babble(pool, talkers=16, duration_s=30),
        }
        recorded = ["coffee-shop.ogg", "city.ogg", "train.ogg"]
        for name in recorded + ["canteen_babble.flac"] * (part == "test"):
            self.noises[name.split(".")[0]] = self._mono(gk.load(data / "noise" / name))

    def speech(self, rng: np.random.Generator) -> gk.Sound:
        """One talker's sentences, with pauses of up to 0.4 s between them."""
        talker, parts = self.talkers[rng.integers(len(self.talkers))], []
        while sum(map(len, parts)) < DURATION_S * RATE_HZ:
            sound = self._mono(talker[rng.integers(len(talker))].trimmed())
            parts.append(sound.gained(-26 - gk.rms_db(sound)).samples)
            parts.append(np.zeros(rng.integers(0.4 * RATE_HZ), np.float32))
        return gk.Sound(np.concatenate(parts)[: DURATION_S * RATE_HZ], RATE_HZ)

    def noise(self, index: int) -> gk.Sound:
        return list(self.noises.values())[index % len(self.noises)]

    @staticmethod
    def _mono(sound: gk.Sound) -> gk.Sound:
        return sound.audio_channel(0).resampled(RATE_HZ)


def _directions(rng: np.random.Generator) -> tuple[int, int]:
    """Anywhere round the head, at least 60 degrees apart."""
    target = 5 * int(rng.integers(-18, 19))
    return target, (target + 5 * int(rng.integers(12, 61)) + 180) % 360 - 180


def one_noise(material: Material, index: int, rng: np.random.Generator) -> gk.Scene:
    target, masker = _directions(rng)
    speech, noise = material.speech(rng), material.noise(index)
    return gk.spatialize(speech, noise, target_deg=target, masker_deg=masker, snr_db=-6, rng=rng)


def _moving(sound: gk.Sound, start_deg: float, end_deg: float) -> np.ndarray:
    """A source that sweeps at an even pace, by crossfading between measured directions."""
    track = np.linspace(start_deg, end_deg, sound.length)
    stops = range(int(min(start_deg, end_deg)), int(max(start_deg, end_deg)) + 1, 5)
    shares = ((deg, np.clip(1 - np.abs(track - deg) / 5, 0, 1)) for deg in stops)
    return sum(kemar().place(sound, deg).samples * share for deg, share in shares)


def _sweep(which: str) -> Callable[[Material, int, np.random.Generator], gk.Scene]:
    def scene(material: Material, index: int, rng: np.random.Generator) -> gk.Scene:
        dry = gk.mix(material.speech(rng), material.noise(index), snr_db=-6, rng=rng)
        side = int(rng.choice([-1, 1]))
        paths = [(0, 90 * side), (-60 * side, -60 * side)][:: 1 if which == "speech" else -1]
        return _scene(_moving(dry.target, *paths[0]), _moving(dry.masker, *paths[1]))

    return scene


def _in_room(sounds: list[gk.Sound], rng: np.random.Generator) -> list[np.ndarray]:
    """Sources 0.7 to 1.8 m from microphones 2 to 20 cm apart, with RT60 from 0.2 to 0.7 s."""
    size = rng.uniform([4.5, 4.5, 2.6], [8, 6, 3.2])
    absorption, order = pyroomacoustics.inverse_sabine(rng.uniform(0.2, 0.7), size)
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size, RATE_HZ, materials=walls, max_order=min(order, 40))
    centre = np.append(size[:2] / 2 + rng.uniform(-0.3, 0.3, 2), 1.4)
    half = np.array([0, rng.uniform(0.01, 0.1), 0])
    room.add_microphone_array(np.stack([centre + half, centre - half], axis=1))
    for angle in np.radians(_directions(rng))[: len(sounds)]:
        room.add_source(
            centre + rng.uniform(0.7, 1.8) * np.array([np.cos(angle), np.sin(angle), 0])
        )
    room.compute_rir()
    return [
        np.stack([signal.oaconvolve(sound.samples, ear[i])[: sound.length] for ear in room.rir])
        for i, sound in enumerate(sounds)
    ]


def room(material: Material, index: int, rng: np.random.Generator) -> gk.Scene:
    snr_db = (-6, 0, 6, 15)[index % 4]
    dry = gk.mix(material.speech(rng), material.noise(index), snr_db=snr_db, rng=rng)
    return _scene(*_in_room([dry.target, dry.masker], rng))


def diffuse(material: Material, index: int, rng: np.random.Generator) -> gk.Scene:
    return gk.spatialize(
        material.speech(rng),
        material.noise(index),
        target_deg=_directions(rng)[0],
        masker_deg=range(5, 360, 15),
        snr_db=(-6, 0, 6, 15)[index % 4],
        rng=rng,
    )


def clean(material: Material, index: int, rng: np.random.Generator) -> gk.Scene:
    """At a head and in a room, in turn."""
    speech = material.speech(rng)
    if index % 2:
        target = _in_room([speech], rng)[0]
    else:
        target = kemar().place(speech, 5 * rng.integers(1, 36) * rng.choice([-1, 1])).samples
    return _scene(target, 0 * target)


def _scene(target: np.ndarray, masker: np.ndarray) -> gk.Scene:
    return gk.Scene(*(gk.Sound(part.astype(np.float32), RATE_HZ) for part in (target, masker)))


FAMILIES = {
    "one noise": one_noise,
    "moving speech": _sweep("speech"),
    "moving noise": _sweep("noise"),
    "room": room,
    "diffuse": diffuse,
    "clean": clean,
}


def make(material: Material, family: str, index: int) -> gk.Scene:
    """A family's scene of this number, with each microphone's own noise added."""
    rng = np.random.default_rng([list(FAMILIES).index(family), index])
    scene = FAMILIES[family](material, index, rng)
    level = scene.mixture.samples.std() * 10 ** (MICROPHONE_NOISE_DB / 20)
    if family == "clean" and index % 4 > 1:
        level = 0
    hiss = level * rng.standard_normal(scene.masker.samples.shape)
    return _scene(scene.target.samples, scene.masker.samples + hiss)
