"""Time every feature beside its peer, and print a Markdown table.

    python benchmarks/run.py [FEATURE ...] [--only TEXT] [--cpu-time]

It needs the `bench` extra, the real recordings in GLIMPSEKIT_TEST_DATA, and an idle machine.
"""

import argparse
import importlib
import os
import time
from pathlib import Path

from harness import cpu_time, measure


def main() -> None:
    known = sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", help=f"any of {', '.join(known)}; default: all")
    parser.add_argument("--only", default="", help="only cases whose name has this text")
    parser.add_argument("--cpu-time", action="store_true", help="processor time, not wall time")
    options = parser.parse_args()
    if "GLIMPSEKIT_TEST_DATA" not in os.environ:
        parser.error("set GLIMPSEKIT_TEST_DATA to the folder of real recordings")
    data = Path(os.environ["GLIMPSEKIT_TEST_DATA"]).absolute()
    print("| Job | Ours | Peer | Its time | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for feature in options.features or known:
        for case in importlib.import_module(f"bench_{feature}").cases(data):
            if options.only not in case.name:
                continue
            ours, peer = measure(case, cpu_time if options.cpu_time else time.perf_counter)
            verdict = "" if peer / ours >= case.target else " (missed)"
            cells = (case.name, _seconds(ours), case.peer_name, _seconds(peer))
            print(
                f"| {' | '.join(cells)} | {peer / ours:.1f} | {case.target:g}{verdict} |",
                flush=True,
            )


def _seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


if __name__ == "__main__":
    main()
