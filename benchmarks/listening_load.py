"""Reply times of `glimpsekit listen serve` for one simulated listener, and for many at once.

    python benchmarks/listening_load.py [--listeners 50] [--only TEXT]

Each listener answers at random every 0.5 to 1.5 s, over loopback, into a temporary database. It
needs an idle machine and the recordings in GLIMPSEKIT_TEST_DATA, and takes about three minutes.
The exit status is 1 if a response is lost or doubled, or if replies slow down more than tenfold.
"""

import argparse
import http.client
import json
import os
import random
import secrets
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from glimpsekit import listening
from glimpsekit.listening.store import Store

TRIALS = 20
MOST_SLOWDOWN = 10


class Server:
    def __init__(self, test: Path) -> None:
        self.test, self.port = test, 0
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-m", "glimpsekit", "listen", "serve", self.test]
        self.process = subprocess.Popen([*command, f"--port={self.port}"], stdout=subprocess.PIPE)
        self.port = urlsplit(self.process.stdout.readline().split()[1]).port

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


def post(connection: http.client.HTTPConnection, key: str, path: str, **body: object) -> tuple:
    """The next page, and the seconds until its last byte. Like the browser, it tries again."""
    headers = {"X-Listener-Key": key, "Content-Type": "application/json"}
    start = time.perf_counter()
    while time.perf_counter() < start + 60:
        try:
            connection.request("POST", f"/api/{path}", json.dumps(body), headers)
            reply = connection.getresponse().read()
        except OSError, http.client.HTTPException:
            connection.close()
            time.sleep(0.5)
        else:
            seconds = time.perf_counter() - start
            return json.loads(reply), seconds
    raise TimeoutError("the server has gone")


def listen(port: int, slots: tuple, seed: int) -> dict[tuple[str, int, str], float]:
    """The reply time of each acknowledged trial, under its (listener, step, response)."""
    rng, key, acknowledged = random.Random(seed), secrets.token_hex(16), {}
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        page, _ = post(connection, key, "join", consent=True, simulated=True)
        while len(acknowledged) < TRIALS and page["kind"] != "end":
            time.sleep(rng.uniform(0.5, 1.5))
            step, trial = page["step"], page["kind"] == "trial"
            response = [rng.choice(choices) for choices in slots or [["a word"]]] if trial else []
            page, seconds = post(connection, key, "answer", step=step, response=response)
            if trial and page["accepted"]:
                acknowledged[page["code"], step, " ".join(response)] = seconds
    return acknowledged


def write_test(folder: str, kind: str, **stimuli: object) -> Path:
    """The starter for `kind`, without the checks that random answers would fail."""
    test = listening.write_settings(Path(folder, "test.toml"), kind, **stimuli)
    text = test.read_text(encoding="utf-8")
    text = text.replace("# ear_check = true", "ear_check = false")
    text = text.replace("# pass_mark = 0.97", "pass_mark = 0")
    # A track of random answers would stop at its upper limit; from here it has room to climb.
    test.write_text(text.replace("start_snr_db = 0", "start_snr_db = -60\nmin_snr_db = -60"))
    return test


def run(name: str, listeners: int, *, kill: bool = False, **starter: object) -> bool:
    """Print a row for one test, and say whether it passed. `kill` restarts the server halfway."""
    with tempfile.TemporaryDirectory() as folder:
        test = write_test(folder, **starter)
        slots = listening.load_study(test).task.slots
        with closing(Server(test)) as server, ThreadPoolExecutor(listeners) as pool:
            alone = {} if kill else listen(server.port, slots, seed=listeners)
            running = [pool.submit(listen, server.port, slots, seed) for seed in range(listeners)]
            if kill:
                time.sleep(TRIALS / 2)
                server.close()
                server.start()
            crowd = {key: value for one in running for key, value in one.result().items()}
        with closing(Store(test.with_suffix(".sqlite"))) as store:
            stored = [(row["listener"], row["step"], row["response"]) for row in store.trials()]
    passed, times = sorted(stored) == sorted(alone | crowd), "- | - | - | -"
    if not kill:
        lone_ms = 1000 * np.median([*alone.values()])
        median_ms, slow_ms = 1000 * np.quantile([*crowd.values()], [0.5, 0.95])
        times = f"{lone_ms:.1f} | {median_ms:.1f} | {slow_ms:.1f} | {slow_ms / lone_ms:.1f}"
        passed &= bool(slow_ms <= MOST_SLOWDOWN * lone_ms)
    print(f"| {name} | {times} | {len(alone | crowd)} | {len(stored)} |", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listeners", type=int, default=50)
    parser.add_argument("--only", default="", help="only tests whose name has this text")
    options = parser.parse_args()
    if "GLIMPSEKIT_TEST_DATA" not in os.environ:
        parser.error("set GLIMPSEKIT_TEST_DATA to the folder of recordings")
    data = Path(os.environ["GLIMPSEKIT_TEST_DATA"])
    vcv = {"speech": data / "vcv", "answer_pattern": "^A(.H?)", "audio_channel": 0}
    tests = {
        "Digit triplets, adaptive": {"kind": "digits"},
        "Grid sentences, 25 kHz": {"kind": "grid", "speech": data / "grid" / "s1"},
        "Consonants, 44.1 kHz": {"kind": "consonants", **vcv},
        "Digit triplets, server killed halfway": {"kind": "digits", "kill": True},
    }
    print(
        f"| Test | Lone median (ms) | Median of {options.listeners} (ms) | 95th percentile (ms) "
        "| Over the lone median | Acknowledged | Stored |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    failed = [
        name
        for name, settings in tests.items()
        if options.only in name and not run(name, options.listeners, **settings)
    ]
    if failed:
        sys.exit(f"Too slow, or not stored as acknowledged: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
