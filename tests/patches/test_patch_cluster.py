import subprocess
import sys
from contextlib import ExitStack

from distributed import LocalCluster

import glimpsekit as gk

SHAPE = {"channels": 56, "frames": 1, "max_iterations": 3}


def study(sentences, scene, executor, progress=None):
    """Every long patch job, as the tables that it gives."""
    running = {"executor": executor, "progress": progress}
    sizes = {"components": 2, "mixed_components": 1, **SHAPE}
    model = gk.PatchModel.fit(sentences[:2], maskers=sentences[4], **sizes, **running)
    choice = gk.patches.select_components(
        sentences[:2], counts=[1, 2], folds=2, every=3, **SHAPE, **running
    )
    return (
        gk.patches.evaluate(model, scene, **running).by_channel(),
        choice.records(),
        gk.patches.survey_sizes(scene, **running).records(),
    )


def start_worker(address, stack):
    options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *options]
    worker = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    stack.callback(worker.kill)
    return worker


def test_one_thread_many_and_a_cluster_that_loses_a_worker_agree(sentences, scene):
    with gk.open_executor(1) as one, gk.open_executor(3) as many:
        expected = study(sentences, scene, one)
        assert study(sentences, scene, many) == expected
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(n_workers=0, **settings))
        workers = [start_worker(cluster.scheduler_address, stack) for _ in range(2)]
        cluster.wait_for_workers(2, timeout=300)
        executor = stack.enter_context(gk.open_executor(scheduler=cluster.scheduler_address))

        def kill_a_worker(label, done, total):
            if label == "Training" and done == 2:
                workers[0].kill()

        assert study(sentences, scene, executor, kill_a_worker) == expected
        assert workers[0].poll() is not None
