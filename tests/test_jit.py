"""Each case runs in fresh interpreters, on a copy of the compiling machinery and a tiny kernel."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import glimpsekit as gk

KERNELS = {
    "inner.py": "@kernel\ndef offset():\n    return 1\n",
    "outer.py": "from glimpsekit.inner import offset\n"
    "@kernel\ndef add(x):\n    return x + offset()\n",
}
OPENING = """
import logging, sys
logging.basicConfig(stream=sys.stdout, format="%(message).9s")
logging.getLogger("glimpsekit").setLevel("INFO")
from glimpsekit.outer import add
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "glimpsekit"
    folder.mkdir()
    (folder / "__init__.py").touch()
    shutil.copy(Path(gk.__file__).with_name("jit.py"), folder)
    for name, text in KERNELS.items():
        (folder / name).write_text(f"from glimpsekit.jit import kernel\n{text}")
    return folder


def python(code, folder=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env={**inherited, **variables},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def job(package, code="print(add(1))", **variables):
    return python(OPENING + code, package.parent, **variables)


def test_jobs_that_start_together_leave_a_sound_cache(package):
    with ThreadPoolExecutor() as pool:
        outputs = pool.map(lambda x: job(package, f"print(add({x}))")[-1], ["1", "0.5", "1"])
    assert list(outputs) == ["2", "1.5", "2"]
    assert job(package, "print(add(1), add(0.5))") == ["2", "1.5"]


def test_the_first_run_says_so_and_a_stale_or_damaged_cache_is_rebuilt(package):
    assert job(package) == ["Compiling", "2"]
    inner = package / "inner.py"
    inner.write_text(inner.read_text().replace("return 1", "return 10"))
    assert job(package) == ["Compiling", "11"]
    for entry in package.glob("__pycache__/*.nb?"):
        entry.write_bytes(b"")
    assert job(package) == ["Compiling", "11"]
    assert job(package) == ["11"]


def test_an_install_with_no_writable_folder_still_runs(package):
    # A file where each cache folder belongs stops even an administrator from writing there.
    blocked = package / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(blocked))
    assert job(package, **homes) == ["Compiling", "2"]
    assert not list(package.parent.rglob("*.nb?"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_child_forked_while_another_thread_compiles_can_compile(package):
    code = """
import os, signal, threading, time
from numba.core.compiler_lock import global_compiler_lock
holding = threading.Event()
def compile_slowly():
    with global_compiler_lock:
        holding.set()
        time.sleep(0.5)
        add(1)
threading.Thread(target=compile_slowly).start()
holding.wait()
if os.fork() == 0:
    signal.alarm(120)
    os._exit(int(add(6.0)))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert job(package, code)[-1] == "7"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_many_threads_and_then_forked_workers_agree_from_a_cold_start():
    code = """
import multiprocessing, sys
from concurrent.futures import ThreadPoolExecutor
import glimpsekit as gk
speech = gk.corpus.read(gk.corpus.shipped("sentences"))[0].sound
print("numba" in sys.modules)
noise = gk.speech_shaped_noise(speech, duration_s=3)
def measured(_):
    return str(gk.measure(gk.mix(speech, noise, snr_db=0)))
with ThreadPoolExecutor(8) as threads:
    records = list(threads.map(measured, range(16)))
with multiprocessing.get_context("fork").Pool(2) as workers:
    records += workers.map(measured, range(4))
print(len(records), len(set(records)))
"""
    assert python(code) == ["False", "20", "1"]


def test_a_processor_with_narrow_vectors_gives_the_same_ratemap(tmp_path, speech):
    speech.save(tmp_path / "a.wav")
    code = """
import numpy, glimpsekit as gk, glimpsekit.simd
numpy.save("db.npy", gk.ratemap(gk.load("a.wav")).db)
print(glimpsekit.simd.LANES)
"""
    assert python(code, tmp_path, NUMBA_CPU_NAME="generic") == ["8"]
    found, expected = np.load(tmp_path / "db.npy"), gk.ratemap(speech).db
    assert np.abs(found - expected)[expected > expected.max() - 100].max() < 0.01
