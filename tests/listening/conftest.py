import json

import numpy as np
import pytest

import glimpsekit as gk

CONSONANTS = ("b", "d", "s", "sh")
QUICK_START = {"ear_check": False}


@pytest.fixture
def recordings(tmp_path):
    """A folder of four short sounds, of unequal length and level, named as consonant tokens."""
    for number, name in enumerate(CONSONANTS):
        time = np.arange(2400 + 400 * number) / 16_000
        samples = np.sin(2 * np.pi * 400 * (number + 1) * time) * np.hanning(len(time)) ** 2
        gk.Sound(samples / 2 ** (number + 1), 16_000).save(tmp_path / "vcv" / f"a{name}a.wav")
    return tmp_path / "vcv"


@pytest.fixture
def manifest(recordings):
    """The four sounds in noise on three rungs, and a row that failed, as `ladder` lists them."""
    folder, rows = recordings.parent / "ladder", []
    noise = gk.Sound(np.random.default_rng(0).normal(0, 0.1, 16_000), 16_000)
    for name in CONSONANTS:
        for rung, snr_db in enumerate((-6, 0, 6)):
            scene = gk.mix(gk.load(recordings / f"a{name}a.wav"), noise, snr_db=snr_db)
            scene.mixture.save(folder / f"{name}_{rung}.wav")
            rows.append(
                {"file": f"{name}_{rung}.wav", "source": f"../vcv/a{name}a.wav"}
                | {"condition": f"rung {rung}", "answer": name, "snr_db": snr_db}
                | {"kurtosis": gk.kurtosis(scene.mixture), "gp": 0.1 * rung, "extra": "x"}
            )
    rows.append({"source": "../vcv/lost.wav", "condition": "rung 0", "error": "not audio"})
    gk.tables.write_table(folder / "manifest.csv", rows)
    return folder / "manifest.csv"


@pytest.fixture
def settings_file(recordings):
    """Write a settings file: the consonants at two SNRs, with sections changed as given."""

    def write(**changes):
        stimuli = {"speech": "vcv", "snr_db": [-10, 0], "answer_pattern": "a(.+)a", "lead_s": 0.05}
        sections = {"stimuli": stimuli, "procedure": QUICK_START}
        for name, value in changes.items():
            sections[name] = sections.get(name, {}) | value if isinstance(value, dict) else value
        lines = []
        for name, value in sorted(sections.items(), key=lambda item: isinstance(item[1], dict)):
            lines += [f"[{name}]"] if isinstance(value, dict) else []
            entries = value if isinstance(value, dict) else {name: value}
            lines += [f"{k} = {json.dumps(v)}" for k, v in entries.items() if v is not None]
        path = recordings.parent / "test.toml"
        path.write_text("\n".join(lines), encoding="utf-8")
        return path

    return write


@pytest.fixture
def study_of(settings_file):
    return lambda **changes: gk.listening.load_study(settings_file(**changes))


@pytest.fixture
def prepared(manifest):
    """The `stimuli` section that plays the manifest."""
    unset = dict.fromkeys(("speech", "snr_db", "answer_pattern"))
    return unset | {"manifest": "ladder/manifest.csv"}


@pytest.fixture
def digits():
    """Sections for an adaptive test on digit triplets."""
    return {
        "stimuli": {"speech": "shipped:digits", "snr_db": None, "answer_pattern": None, "join": 3},
        "track": {},
        "task": {"kind": "slots", "slots": ["digit"] * 3, "score": "whole"},
    }
