"""Reply times of `glimpsekit listen serve` for one simulated listener, and for many at once.

    python benchmarks/listening_load.py [KIND] [--speech DIR] [--listeners 50] [--kill]

Each listener answers at random every 0.5 to 1.5 s, over loopback, into a temporary database.
`--kill` kills and restarts the server halfway, which tests the responses and spoils the times.
"""

import argparse
import http.client
import json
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
        except (OSError, http.client.HTTPException):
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="?", default="digits")
    for name in ("--speech", "--manifest", "--task", "--answer-pattern"):
        parser.add_argument(name, help="as for `glimpsekit listen init`")
    parser.add_argument("--audio-channel", type=int)
    parser.add_argument("--listeners", type=int, default=50)
    parser.add_argument("--kill", action="store_true")
    options = vars(parser.parse_args())
    listeners, kill = options.pop("listeners"), options.pop("kill")
    with tempfile.TemporaryDirectory() as folder:
        test = write_test(folder, **options)
        slots = listening.load_study(test).task.slots
        with closing(Server(test)) as server, ThreadPoolExecutor(listeners) as pool:
            alone = listen(server.port, slots, seed=listeners)
            running = [pool.submit(listen, server.port, slots, seed) for seed in range(listeners)]
            if kill:
                time.sleep(TRIALS / 2)
                server.close()
                server.start()
            crowd = {key: value for one in running for key, value in one.result().items()}
        with closing(Store(test.with_suffix(".sqlite"))) as store:
            stored = [(row["listener"], row["step"], row["response"]) for row in store.trials()]
    lone, (median, slow) = np.median([*alone.values()]), np.quantile([*crowd.values()], [0.5, 0.95])
    print(f"One listener: median {1000 * lone:.1f} ms")
    print(f"{listeners} listeners: median {1000 * median:.1f} ms, 95% within {1000 * slow:.1f} ms")
    print(f"95th percentile over the lone median: {slow / lone:.1f}")
    print(f"Acknowledged {len(alone | crowd)}, stored {len(stored)}")
    if sorted(stored) != sorted(alone | crowd):
        sys.exit("The stored responses are not those that were acknowledged.")


if __name__ == "__main__":
    main()
