"""From a table with a row for each trial, ours or anyone's, to the arrays that are analysed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import zip_longest

import numpy as np

from glimpsekit.errors import InputError, check_number
from glimpsekit.listening.columns import FORMAT_COLUMN, FORMAT_VERSION, MEASURES
from glimpsekit.stats.trials import Trials
from glimpsekit.tables import Table
from glimpsekit.tables.table import MISSING, column_key

_USUAL_NAMES = {
    "x": ("snr_db", "snr", "kurtosis", "gp"),
    "correct": ("correct", "score"),
    "listener": (
        "listener",
        "subject",
        "participant",
        "listener_id",
        "subject_id",
        "participant_id",
    ),
    "condition": ("condition",),
    "answer": ("answer", "target"),
    "response": ("response",),
}
_FEW_CHOICES = 10
_RIVALS = (*MEASURES, "snr", "stoi", "estoi", "sii", "blind_gp")
_VERDICTS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "correct", "right"), 1.0),
    **dict.fromkeys(("0", "false", "f", "no", "n", "incorrect", "wrong"), 0.0),
    **dict.fromkeys(MISSING, np.nan),
}


def read_trials(
    table: Table,
    *,
    x: str | None = None,
    correct: str | None = None,
    total: str | None = None,
    listener: str | None = None,
    condition: str | None = None,
    answer: str | None = None,
    response: str | None = None,
    by: str | None = None,
    where: Mapping[str, str] | None = None,
    guess: float | None = None,
    lapse: float | None = None,
) -> Trials:
    """The scored trials of a table. Columns that are not named are looked for under usual names.

    `correct` is right or wrong, a proportion, or a count out of `total`. `by` gives each of a
    column's values a curve of its own, and `where` keeps the rows that have the given values.
    Chance is `guess`, or the task's in a glimpsekit export; the lapse rate is then fitted unless
    given. Where chance is unknown, the curve is the plain logistic one.
    """
    notes: list[str] = []
    ours = FORMAT_COLUMN in table
    table = _scored_rows(table, where or {}, notes)
    if ours and table.numbers(FORMAT_COLUMN).max() > FORMAT_VERSION:
        raise InputError(f"{table.source} is from a newer release; upgrade glimpsekit")
    correct = _required(table, "correct", correct)
    right = _verdicts(table, correct)
    table = _keep(table, ~np.isnan(right), notes, f"have no value in {correct}")
    right = right[~np.isnan(right)]
    total = total or ("total" if ours else None)
    out_of = table.numbers(total) if total else np.ones(len(table))
    _check_counts(table, correct, right, out_of)

    x = _required(table, "x", x or (table.text("predictor")[0] if ours else None))
    if x == correct:
        raise InputError(f"{x} is both the predictor and the score; name two different columns")
    if guess is None and ours:
        guess = _chance(table)
    listener = _column(table, "listener", listener)
    if listener is None:
        notes.append("No listener column is named, so the trials are taken as one listener's.")
    if by is None and ours and len(set(table.text("masker")) - {""}) > 1:
        by = "masker"
    presented, responses = _pairs(table, answer, response, ours)
    if guess is None:
        notes += _chance_hint(presented, responses)
    tracked = ours and "run" in table and any(table.text("run"))
    srt_db = table.numbers("srt_db") if tracked else None
    if srt_db is not None and (failed := np.isnan(srt_db)[table.labels("track_end") != ""].sum()):
        notes.append(f"{failed} tracks ended without a threshold: see the column track_end.")
    condition = _column(table, "condition", condition)
    return Trials(
        correct=right,
        total=out_of,
        x_name=x,
        predictors=_predictors(table, x),
        listeners=_listeners(table, listener),
        conditions=table.labels(condition) if condition else None,
        groups=table.labels(by) if by else None,
        presented=presented,
        responses=responses,
        srt_db=srt_db,
        guess=0.0 if guess is None else check_number("guess", guess, low=0, high=0.75),
        lapse=0.0 if guess is None and lapse is None else lapse,
        simulated=bool(_simulated(table).any()),
        notes=tuple(notes),
    )


def _column(table: Table, role: str, given: str | None) -> str | None:
    name = given or next((name for name in _USUAL_NAMES[role] if name in table), None)
    return name and table.name(name)


def _required(table: Table, role: str, given: str | None) -> str:
    if name := _column(table, role, given):
        return name
    names = ", ".join(filter(None, table.columns))
    raise InputError(f"say which column of {table.source} is --{role}; it has {names}")


def _listeners(table: Table, column: str | None) -> np.ndarray:
    labels = table.labels(column) if column else np.full(len(table), "all")
    if len(empty := np.flatnonzero(labels == "")):
        raise InputError(f"{table.where(empty[0])} has no {column}; fill it in on every row")
    return labels


def _simulated(table: Table) -> np.ndarray:
    return _verdicts(table, "simulated") == 1 if "simulated" in table else np.zeros(1, dtype=bool)


def _keep(table: Table, kept: np.ndarray, notes: list[str], others: str) -> Table:
    if not kept.any():
        raise InputError(f"{table.source} has no trials to analyse: all of its rows {others}")
    if kept.all():
        return table
    notes.append(f"Left out {np.count_nonzero(~kept)} of the rows, as they {others}.")
    return table.keep(kept)


def _scored_rows(table: Table, where: Mapping[str, str], notes: list[str]) -> Table:
    if not len(table):
        raise InputError(f"{table.source} has no trials yet; there is nothing to analyse")
    for column, value in where.items():
        kept = np.array([cell.casefold() == str(value).casefold() for cell in table.text(column)])
        with suppress(ValueError):  # -4 also matches -4.0, where both are numbers
            kept |= table.numbers(column) == float(value)
        table = _keep(table, kept, notes, f"do not have {column} = {value}")
    if "phase" in table and "phase" not in map(column_key, where):
        scored = [cell.lower() not in ("practice", "pretest") for cell in table.text("phase")]
        table = _keep(table, np.array(scored), notes, "are practice or pre-test")
    simulated = _simulated(table)
    if simulated.any() and not simulated.all():
        table = _keep(table, ~simulated, notes, "are simulated, as there are real listeners too")
    return table


def _verdicts(table: Table, column: str) -> np.ndarray:
    distinct, codes = table.coded(column)
    known = [_VERDICTS.get(cell.lower()) for cell in distinct]
    return table.numbers(column) if None in known else np.array(known, dtype=float)[codes]


def _check_counts(table: Table, column: str, right: np.ndarray, out_of: np.ndarray) -> None:
    fine = (right >= 0) & (right <= out_of) & (out_of > 0) & np.isfinite(out_of)
    if not fine.all():
        row = int(np.argmin(fine))
        raise InputError(
            f"{table.where(row)}: {column} is {right[row]:g} out of {out_of[row]:g}; give 0 or 1, "
            "a proportion, or a count with --total naming the column that it is out of"
        )


def _chance(table: Table) -> float:
    chance = table.numbers("chance")
    if not np.ptp(chance) < 1e-3:
        raise InputError(
            f"{table.source} mixes tasks with different chance levels; analyse them apart with "
            "--where, or give --guess"
        )
    return float(chance[0])


def _predictors(table: Table, x: str) -> dict[str, np.ndarray]:
    found = {x: table.numbers(x)}
    for name in _RIVALS:
        # A column that merely shares a measure's name need not hold numbers.
        with suppress(InputError):
            if name in table and table.name(name) not in found:
                found[table.name(name)] = table.numbers(name)
    # An infinite SNR marks clean speech, which has no place on the axis.
    return {name: np.where(np.isinf(values), np.nan, values) for name, values in found.items()}


def _pairs(
    table: Table, answer: str | None, response: str | None, ours: bool
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """What was presented and what was answered in a closed-set task, as (trials, slots)."""
    answer, response = _column(table, "answer", answer), _column(table, "response", response)
    tasks = set(table.text("task")) if ours else {"buttons"}
    if not answer or not response or tasks not in ({"buttons"}, {"slots"}):
        return None, None
    cells = _choices(table, answer) + _choices(table, response)
    items = [cell.split() if tasks == {"slots"} else [cell] for cell in cells]
    # Objects, since one long cell would set the width of every entry in an array of text.
    labels = np.array(list(zip_longest(*items, fillvalue="")), dtype=object).T
    return labels[: len(table)], labels[len(table) :]


def _choices(table: Table, column: str) -> list[str]:
    """One missing response makes pandas save a column's 1 as 1.0, which is still that choice."""
    distinct, codes = table.coded(column)
    names = [re.sub(r"^(\d+)[.,]0+$", r"\1", cell) for cell in distinct]
    return [names[code] for code in codes.tolist()]


def _chance_hint(presented: np.ndarray | None, responses: np.ndarray | None) -> list[str]:
    """A plain curve on a task with few choices is easy to misread, so say what to give."""
    if presented is None or responses is None:
        return []
    choices = set(presented.flat) - {""}
    if not 2 <= len(choices) <= _FEW_CHOICES or not choices >= set(responses.flat) - {""}:
        return []
    return [
        f"The curve starts from 0, but the task seems to have {len(choices)} choices: "
        f"for a curve that starts from chance, give --guess {1 / len(choices):.3g}."
    ]
