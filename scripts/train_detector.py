"""Remake the detector's shipped weights, on Debian 12 with the `train` extra.

    python scripts/train_detector.py DATA WORK

DATA is the folder of real recordings that the tests use. WORK receives Debian's speech packages,
a folder of speech for each talker, the checkpoint and the finished detector. Run it again to
resume. The model card, docs/model-card.md, credits each source.
"""

import argparse
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from glimpsekit import corpus
from glimpsekit.audio import Sound, load, rms_db, trim_silence
from glimpsekit.cli.console import progress_display
from glimpsekit.detection import Detector
from glimpsekit.workflows.detector_training import train_detector

WEIGHTS = Path(__file__).parents[1] / "src" / "glimpsekit" / "detection" / "weights.npz"
STAGES = [(4500, 0), (1600, 1)]  # steps and seed; the second starts from the first
RATE_HZ = 16000
SECONDS_A_TALKER = 1500
PACKAGES = [
    "festvox-ru=0.5+dfsg-6",
    "fillets-ng-data-cs=1.0.1-1.1",
    "fillets-ng-data-nl=1.0.1-1.1",
    "klettres-data=4:22.12.3-1",
    "ktuberling-data=4:22.12.3-1",
    "tuxpaint-stamps-default=2022.06.04-1",
]
# Grid s13 and Lombard Grid s37 are kept for development; s10 to s12, s39 and s40 for testing.
CORPORA = ["arctic/bdl", "arctic/slt"] + [f"lombard_grid/s{n}" for n in (*range(30, 37), 38)]
DEVELOPMENT = {"klettres_en_GB", "ktuberling_lt"}  # these make the development maskers
NOISES = ["city.ogg", "coffee-shop.ogg", "train.ogg"]


def unpack_debian(folder: Path) -> Path:
    """Download and unpack the speech packages, without installing them."""
    share = folder / "x" / "usr" / "share"
    if not share.exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", *PACKAGES], cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, folder / "x"], check=True)
    return share


def debian_talkers(share: Path) -> Iterator[tuple[str, list[Path]]]:
    """Files by talker. Each language of a children's program counts as one talker."""
    yield "festvox_ru", sorted(share.glob("festival/voices/russian/*/wav/*.wav"))
    for language in ("cs", "nl"):
        for role in "mv":  # the two leading characters; other voices carry sound effects
            files = share.glob(f"games/fillets-ng/sound/*/{language}/*-{role}-*.ogg")
            yield f"fillets_{language}_{role}", sorted(files)
    for language in ("be", "bg", "ca", "da", "el", "es", "fr", "lt", "nl", "ro", "ru"):
        yield f"tuxpaint_{language}", sorted(share.glob(f"tuxpaint/**/*_desc_{language}.ogg"))
    for game, parent in (("klettres", "klettres"), ("ktuberling", "ktuberling/sounds")):
        for folder in sorted((share / parent).iterdir()):
            if "@" not in folder.name:  # copies for other scripts of one language
                files = (f for f in folder.rglob("*") if f.suffix in (".ogg", ".opus", ".wav"))
                yield f"{game}_{folder.name}", sorted(files)


def is_clean(sound: Sound) -> bool:
    """Whether a recording is wide-band and its quietest frames lie 35 dB under its loudest."""
    if sound.rate_hz < RATE_HZ or sound.duration_s < 0.3:
        return False
    step = sound.rate_hz // 50
    power = (sound.samples[: sound.length // step * step].reshape(-1, step) ** 2).mean(axis=1)
    return bool(np.quantile(power, 0.05) < power.max() * 10**-3.5)


def write_talker(folder: Path, sounds: Iterator[Sound]) -> None:
    """Keep up to 25 minutes of a talker, or nothing of one with under ten seconds."""
    kept: list[Sound] = []
    for sound in sounds:
        kept.append(trim_silence(sound.resampled(RATE_HZ)))
        if sum(s.duration_s for s in kept) > SECONDS_A_TALKER:
            break
    if sum(s.duration_s for s in kept) >= 10:
        for number, sound in enumerate(kept):
            sound.gained(-30 - rms_db(sound)).save(folder / f"{number:04}.wav")


def gather(work: Path) -> Path:
    """A folder that holds a folder for each of Debian's talkers."""
    speech, partial = work / "speech", work / "speech.part"
    if not speech.exists():
        for name, files in debian_talkers(unpack_debian(work / "deb")):
            if name not in DEVELOPMENT:
                sounds = (
                    load(file).audio_channel(0) for file in files if soundfile.info(file).frames
                )
                write_talker(partial / name, filter(is_clean, sounds))
        partial.rename(speech)
    return speech


def main() -> None:
    """Gather the speech, train, and put the weights in the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    data, detector = options.data, None
    speech = corpus.read([gather(options.work), *(data / name for name in CORPORA)])
    speech += corpus.read(data / "grid" / "s1", part="train")
    noises = [data / "noise" / name for name in NOISES]
    with progress_display() as progress:
        for number, (steps, seed) in enumerate(STAGES, start=1):
            out = options.work / f"stage-{number}.npz"
            if not out.exists():
                plan = {"start": detector, "steps": steps, "rng": seed}
                train_detector(speech, out, noises=noises, progress=progress, **plan)
            detector = Detector.load(out)
    shutil.copyfile(out, WEIGHTS)


if __name__ == "__main__":
    main()
