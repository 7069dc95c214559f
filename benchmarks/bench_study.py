"""`analyze` and `mix` from the command line, on one sentence and on a whole corpus."""

import tempfile
from pathlib import Path

from distributed import LocalCluster
from harness import Case, cli, python

import glimpsekit as gk

PLAIN = Path(__file__).with_name("plain_study.py")
SHARE = 100  # sentences that the slow script is given, of 1,000


def cases(data):
    grid = data / "grid" / "s1"
    sentence = min(grid.glob("*.flac"))
    with tempfile.TemporaryDirectory() as scratch:
        noises = [Path(scratch) / f"{kind}.wav" for kind in ("ssn", "modulated", "babble")]
        for path in noises:
            gk.workflows.make_noise(grid / "bb*.flac", path, kind=path.stem, duration_s=30)
        conditions = [*(f"--noise={path}" for path in noises), "--snr=-9:6:3"]

        def fresh():
            return Path(tempfile.mkdtemp(dir=scratch))

        def study(*options):
            table = fresh() / "table.csv"
            cli(
                "analyze",
                grid,
                *conditions,
                "--measures=gp,kurtosis,stoi",
                "--out",
                table,
                *options,
            )

        yield Case(
            "`analyze`, one sentence, all measures",
            lambda: cli("analyze", sentence, "--noise", noises[0], "--snr", 0),
            lambda: python(PLAIN, "one", sentence, noises[0]),
            "Gammatone and pystoi, two measures",
            repeats=5,
        )
        name = "`analyze`, 1,000 sentences x 3 maskers x 6 SNRs"
        yield Case(
            f"{name}, two cores",
            lambda: study("--workers=2"),
            lambda: python(PLAIN, "many", grid, SHARE, *noises),
            "Ma's C, SciPy and pystoi, two processes",
            target=15,
            repeats=1,
            peer_scale=1000 / SHARE,
            warm=False,
        )
        yield Case(
            f"{name}, two cores against one",
            lambda: study("--workers=2"),
            lambda: study("--workers=1"),
            "ourselves on one core",
            target=1.7,
            repeats=1,
            warm=False,
        )
        with LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster:
            yield Case(
                f"{name}, Dask",
                lambda: study("--scheduler", cluster.scheduler_address),
                lambda: study("--workers=2"),
                "ourselves on two local cores",
                target=0.8,
                repeats=2,
                warm=False,
            )
        some = sorted(grid.glob("*.flac"))[:20]
        yield Case(
            "`mix`, 20 sentences x 3 maskers x 6 SNRs, with measures",
            lambda: cli("mix", *some, *conditions, "--workers=1", "--out", fresh()),
            lambda: python(PLAIN, "mix", grid, len(some), fresh(), *noises),
            "NumPy, Ma's C and SciPy",
            repeats=1,
        )
