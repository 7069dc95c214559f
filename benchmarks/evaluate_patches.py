"""The paper's raw and DCT patch models and a PPCA one, on AUC, size and speed.

    python benchmarks/evaluate_patches.py DATA WORK [PRESET ...] [--part development]

Each model learns Grid talker 1's 500 training sentences, and mixtures of them with talkers who
mask no test pair. WORK keeps the models, and the checkpoints from which a run goes on.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import glimpsekit as gk
from glimpsekit.workflows.pairs import grid_pairs

MASKERS = ["arctic/bdl", "arctic/slt", *(f"lombard_grid/s{n}" for n in (*range(30, 37), 38))]


def trained(data, work, preset):
    path = work / f"{preset}.npz"
    if not path.exists():
        speech = gk.corpus.read(data / "grid/s1", part="train")
        gk.PatchModel.fit(
            speech,
            preset=preset,
            maskers=speech[::2] + gk.corpus.read([data / name for name in MASKERS]),
            calibration=gk.corpus.read(data / "grid/s1", part="development")[:100],
            checkpoints=work / "checkpoints",
        ).save(path)
    return gk.PatchModel.load(path)


def times_real_time(model, sounds):
    """The clean-speech likelihood map, on one thread."""
    with ThreadPoolExecutor(1) as executor:
        model.log_likelihood(sounds[0], executor=executor)
        start = time.process_time()
        for sound in sounds:
            model.log_likelihood(sound, executor=executor)
        return sum(sound.duration_s for sound in sounds) / (time.process_time() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("presets", nargs="*", default=["raw", "dct", "ppca"])
    parser.add_argument("--part", default="test")
    options = parser.parse_args()
    scenes = [partial(p.scene, 0.0) for p in grid_pairs(options.data / "grid", part=options.part)]
    for preset in options.presets:
        model = trained(options.data, options.work, preset)
        speed = times_real_time(model, [scene().mixture for scene in scenes[:10]])
        print(f"\n{preset}: {model.free_parameters:,} parameters, {speed:.1f} times real time\n")
        print("| Score | AUC | 95% interval | Hits minus false alarms |\n|---|--:|--:|--:|")
        for row in gk.patches.evaluate(model, scenes).summary():
            line = "| {score} | {auc:.3f} | {auc_low:.3f} to {auc_high:.3f} |"
            print(line.format(**row), f"{row['hits_minus_false_alarms']:.3f} |", flush=True)


if __name__ == "__main__":
    main()
