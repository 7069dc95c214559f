"""The program as a process of its own: `glimpsekit`, or `python -m glimpsekit`."""

import atexit
import gc

from glimpsekit.cli.main import main


def run() -> None:
    """`main`, spared from searching the libraries' objects for garbage as they load, and at exit.

    That takes a quarter of a short command's time.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    run()
