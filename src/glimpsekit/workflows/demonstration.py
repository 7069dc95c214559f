"""The demonstration: the whole main job on the package's synthetic speech."""

from pathlib import Path

from glimpsekit import corpus
from glimpsekit.audio import save_all
from glimpsekit.auditory import resynthesize
from glimpsekit.enhancement import enhance
from glimpsekit.errors import InputError
from glimpsekit.measures import glimpses
from glimpsekit.scenes import mix, modulated_noise
from glimpsekit.storage import PathLike, write_text
from glimpsekit.workflows.analysis import analyze
from glimpsekit.workflows.rows import Record

SNR_DB = -3.0
_SOUNDS = ("speech", "noise", "mixture", "glimpses", "enhanced")
_ABOUT = """\
Made by `glimpsekit demo`, from synthetic speech.

report.html    the analysis, with the clean speech at hand
blind.html     the glimpses found in the mixture alone
speech.wav     a synthetic sentence
noise.wav      noise with the spectrum and the envelope of three talkers
mixture.wav    their sum
glimpses.wav   the glimpses of the mixture, and nothing else
enhanced.wav   the mixture, enhanced without the clean speech
"""


def demo(out: PathLike, *, seed: int = 0) -> Record:
    """Write sounds and two reports to the folder `out`; return the measures, the blind one too."""
    folder = Path(out)
    files = {name: folder / f"{name}.wav" for name in _SOUNDS}
    report, blind, about = (folder / name for name in ("report.html", "blind.html", "demo.txt"))
    if not about.exists() and (
        taken := [p for p in (*files.values(), report, blind) if p.exists()]
    ):
        raise InputError(f"{taken[0]} is not the demo's to replace; choose another folder")
    sentences = corpus.Sounds(corpus.read(corpus.shipped("sentences")))
    noise = modulated_noise(sentences, talkers=3, duration_s=10, rng=seed)
    scene = mix(sentences[-1], noise, snr_db=SNR_DB, rng=seed)
    heard = resynthesize(scene.mixture, glimpses(scene))
    sounds = (scene.target, scene.masker, scene.mixture, heard, enhance(scene.mixture))
    write_text(about, _ABOUT)
    save_all(dict(zip(files.values(), sounds, strict=True)))
    (known,) = analyze(files["speech"], files["noise"], snr_db=SNR_DB, report=report)
    (estimated,) = analyze(files["mixture"], report=blind)
    return {**known, "blind_gp": estimated["blind_gp"]}
