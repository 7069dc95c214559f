"""Simulated listeners, who go through the same procedure as people and are marked as simulated."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from glimpsekit.errors import InputError, check_choice, check_count, check_number
from glimpsekit.listening.columns import COLUMNS, MEASURES
from glimpsekit.listening.conditions import CLEAN
from glimpsekit.listening.session import Record, Session
from glimpsekit.listening.study import Study
from glimpsekit.listening.tasks import Task
from glimpsekit.parallel import Progress, Seed, child_seeds, map_ordered

# Threshold, slope and spread: plausible values only. Those for kurtosis follow equation 6 of
# Li and Lutman (2006).
_USUAL = {"snr_db": (-8.0, 0.5, 1.0), "kurtosis": (0.99, 0.81, 0.2)}
_USUAL_FOR_GLIMPSES = (0.2, 20.0, 0.02)


@dataclass(frozen=True)
class SimulatedListener:
    """A logistic curve on the measure `x`, from the task's chance level up to 1 - `lapse`.

    `threshold` is the 50% point, or the curve's midpoint where chance is 50%. Listeners' own
    thresholds are normal around it, with standard deviation `spread`. `x` defaults to the test's
    predictor, and the other values to plausible ones for it.
    """

    x: str | None = None
    threshold: float | None = None
    slope: float | None = None
    spread: float | None = None
    lapse: float = 0.0


def simulate(
    study: Study,
    *,
    listeners: int = 10,
    model: SimulatedListener | None = None,
    measured: bool = True,
    rng: Seed = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[Record]:
    """The trials of simulated listeners, as rows of the export. No database is touched.

    `measured=False` makes no sounds, so it is much quicker, but leaves out each trial's level,
    recipe, kurtosis and glimpse measures. It applies only where the listeners depend on the SNR.
    """
    model = model or SimulatedListener()
    x = check_choice("x", model.x or study.predictor, MEASURES)
    given = (model.threshold, model.slope, model.spread)
    threshold, slope, spread = (
        usual if value is None else value
        for value, usual in zip(given, _USUAL.get(x, _USUAL_FOR_GLIMPSES), strict=True)
    )
    listen = partial(
        _listen,
        study=study,
        x=x,
        threshold=check_number("threshold", threshold),
        slope=check_number("slope", slope, low=1e-6),
        spread=check_number("spread", spread, low=0),
        lapse=check_number("lapse", model.lapse, low=0, high=0.2),
        measured=measured or x != "snr_db",
    )
    seeds = list(enumerate(child_seeds(rng, check_count("listeners", listeners, high=10_000))))
    each = map_ordered(listen, seeds, executor=executor, progress=progress, label="Simulating")
    return [row for rows in each for row in rows]


def _listen(
    number_and_seed: tuple[int, int],
    *,
    study: Study,
    x: str,
    threshold: float,
    slope: float,
    spread: float,
    lapse: float,
    measured: bool,
) -> list[Record]:
    number, seed = number_and_seed
    rng, chance = np.random.default_rng(seed), study.task.chance
    midpoint = rng.normal(threshold, spread)
    if chance < 0.5:
        midpoint -= math.log((0.5 - chance) / (0.5 - lapse)) / slope
    session = Session(study, f"SIM{number + 1:03}", number, simulated=True, measured=measured)
    rows = []
    while (step := session.step).kind != "end":
        response = list(step.answer)
        if step.kind == "trial":
            level = math.inf if step.condition == CLEAN else session.facts()[x]
            if level is None:
                raise InputError(f"the trials of {step.condition} have no {x}; choose another x")
            rise = 0.5 + 0.5 * math.tanh(slope * (level - midpoint) / 2)
            response = _respond(study.task, step.answer, rise * (1 - lapse / (1 - chance)), rng)
            rows.append(dict.fromkeys(COLUMNS) | session.record(response))
        session.advance(response)
    return rows


def _respond(
    task: Task, answer: tuple[str, ...], heard: float, rng: np.random.Generator
) -> list[str]:
    """Each item, or the whole trial if it is scored whole, is heard or else guessed."""
    known = np.broadcast_to(rng.random(1 if task.whole else len(answer)) < heard, len(answer))
    if task.kind == "typed":
        return [" ".join(word for word, got in zip(answer, known, strict=True) if got)]
    return [
        item if got else choices[rng.integers(len(choices))]
        for item, got, choices in zip(answer, known, task.slots, strict=True)
    ]
