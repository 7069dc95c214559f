"""Peak memory and time of `analyze` on folders of 1,000 to 100,000 files. It needs Linux."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import glimpsekit as gk

PER_FOLDER = 1000


def peak_mb_and_seconds(*arguments):
    command = [sys.executable, "-m", "glimpsekit", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def main():
    digit = gk.corpus.read(gk.corpus.shipped("digits"))[0].sound.cut(0, 0.25)
    print("| Files | Peak memory | Processor time |\n|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        root, made = Path(scratch), 0
        gk.speech_shaped_noise(digit, duration_s=5).save(root / "noise.wav")
        for count in (1000, 10_000, 100_000):
            for number in range(made, count):
                folder = root / "speech" / str(number // PER_FOLDER)
                if number % PER_FOLDER:
                    (folder / f"{number}.wav").hardlink_to(folder / "first.wav")
                else:
                    digit.save(folder / "first.wav")
            made = count
            options = ("--snr=0", "--measures=gp", "--workers=1", "--out", root / f"{count}.csv")
            peak, seconds = peak_mb_and_seconds(
                "analyze", root / "speech", "--noise", root / "noise.wav", *options
            )
            print(f"| {count:,} | {peak:.0f} MB | {seconds:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
