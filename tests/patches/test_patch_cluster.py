import os
import signal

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


def test_one_thread_many_and_a_cluster_that_loses_a_worker_agree(sentences, scene):
    with gk.open_executor(1) as one, gk.open_executor(3) as many:
        expected = study(sentences, scene, one)
        assert study(sentences, scene, many) == expected
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        gk.open_executor(scheduler=cluster.scheduler_address) as executor,
    ):
        victims = [cluster.workers[0].pid]

        def kill_a_worker(label, done, total):
            if label == "Training" and done == 2:
                os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

        assert study(sentences, scene, executor, kill_a_worker) == expected
        assert not victims
