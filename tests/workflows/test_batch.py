"""However a batch is run, stopped or starved, its table comes out the same."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from distributed import LocalCluster

import glimpsekit as gk
from glimpsekit.workflows.journal import open_journal

OPTIONS = {"snr_db": [-6, -3, 0, 3], "keep": False}
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(scope="module")
def study(files, tmp_path_factory):
    """Enough files for a run to be caught in its middle, and their table from one thread."""
    root = tmp_path_factory.mktemp("study")
    for copy in range(20):
        shutil.copytree(files.folder, root / "speech" / str(copy))
    with gk.open_executor(1) as one:
        gk.analyze_files(root / "speech", files.noise, out=root / "t.csv", executor=one, **OPTIONS)
    arguments = ["analyze", root / "speech", "--noise", files.noise, "--snr", "-6:3:3"]
    table = (root / "t.csv").read_bytes()
    return SimpleNamespace(speech=root / "speech", arguments=arguments, table=table)


@contextmanager
def running(arguments, out, **options):
    command = [sys.executable, "-m", "glimpsekit", *map(str, arguments), "--out", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as job:
        try:
            yield job
        finally:
            job.kill()


def wait_for_rows(job, out):
    draft = out.with_name(f"{out.name}.partial")
    while not (draft.exists() and draft.stat().st_size):
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.005)


@pytest.mark.parametrize("processes", [False, True])
def test_several_workers_give_the_table_of_one(study, files, tmp_path, processes):
    with gk.open_executor(3, processes=processes) as pool:
        gk.analyze_files(
            study.speech, files.noise, out=tmp_path / "t.csv", executor=pool, **OPTIONS
        )
    assert (tmp_path / "t.csv").read_bytes() == study.table


def test_a_cluster_that_loses_a_worker_gives_the_same_table(study, tmp_path):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        arguments = [*study.arguments, "--scheduler", cluster.scheduler_address]
        victim = cluster.workers[0].pid
        with running(arguments, tmp_path / "t.csv") as job:
            wait_for_rows(job, tmp_path / "t.csv")
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
            assert job.poll() is None
            assert job.wait(300) == 0, job.stderr.read()
    assert (tmp_path / "t.csv").read_bytes() == study.table


@posix
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_goes_on_to_the_same_table(run, study, tmp_path, name):
    out = tmp_path / "t.csv"

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with running(study.arguments, out, start_new_session=True, preexec_fn=as_in_a_terminal) as job:
        wait_for_rows(job, out)
        os.killpg(job.pid, getattr(signal, name))
        assert job.wait(60) != 0
        assert "Traceback" not in job.stderr.read()
    assert not out.exists()
    assert "done by an earlier run" in run(*study.arguments, "--out", out).err
    assert out.read_bytes() == study.table
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["t.csv"]


@posix
def test_a_full_disk_leaves_nothing_that_a_restart_trusts(run, study, tmp_path):
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    out = tmp_path / "t.csv"
    with running([*study.arguments, "--workers", 1], out, preexec_fn=little_room) as job:
        assert job.wait(300) == 1
        assert job.stderr.read().splitlines()[-1].startswith("Error:")
    assert not out.exists()
    assert run(*study.arguments, "--out", out).code == 0
    assert out.read_bytes() == study.table


def test_two_jobs_cannot_share_an_output(run, study, tmp_path):
    with open_journal(tmp_path / ".t.csv.journal"):
        result = run(*study.arguments, "--out", tmp_path / "t.csv")
    assert result.code == 2
    assert "another job" in result.err
