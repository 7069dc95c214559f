"""Figures 3 and 4: projection pursuit in the paper's scene, and the five rungs."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.corpus import Utterance
from glimpsekit.enhancement import PAPER_TARGETS, projection_pursuit
from glimpsekit.errors import InputError
from glimpsekit.measures import kurtosis
from glimpsekit.parallel import Progress
from glimpsekit.plot.sparseness import pursuit_figure, waveforms_figure
from glimpsekit.replication.claims import Claim, Section
from glimpsekit.replication.sparseness.material import consonant
from glimpsekit.stats import mean_interval, wilson_interval
from glimpsekit.workflows import LadderSettings, make_ladders, scene_ladder
from glimpsekit.workflows.batch import Record
from glimpsekit.workflows.manifests import path_cell

_SMALL_STEP = 0.1
_MOST_CHECKED = 300
_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Ladders:
    """The manifest's rows for each utterance, whose stimuli are in `folder`."""

    folder: Path
    rows: dict[Utterance, list[Record]]

    def rungs(self, utterance: Utterance) -> list[Record]:
        """The rows of the rungs that it reached."""
        return [row for row in self.rows[utterance] if row["target_kurtosis"] and not row["error"]]

    @property
    def complete(self) -> list[Utterance]:
        """The utterances that reached every rung."""
        return [one for one in self.rows if len(self.rungs(one)) == len(PAPER_TARGETS)]


def build_ladders(
    utterances: Sequence[Utterance],
    babble: Sound,
    *,
    seed: int,
    out: Path,
    executor: Executor | None,
    progress: Progress | None,
) -> Ladders:
    settings = LadderSettings(trim=True, audio_channel=utterances[0].audio_channel, seed=seed)
    paths = [utterance.path for utterance in utterances]
    rows = make_ladders(paths, out, settings, noise=babble, executor=executor, progress=progress)
    if rows.failed == rows.rows:
        raise InputError(rows.first_error)
    cells = {utterance: path_cell(out, utterance.path) for utterance in utterances}
    own = {one: [row for row in rows if row["source"] == cell] for one, cell in cells.items()}
    return Ladders(out, own)


def figures_3_and_4(ladders: Ladders, babble: Sound) -> list[Section]:
    """Of a token that reaches the most rungs: the paper's /asa/, if that is one."""
    example = max(ladders.rows, key=lambda u: (len(ladders.rungs(u)), consonant(u.name) == "s"))
    seed = max(row["seed"] or 0 for row in ladders.rows[example])
    ladder = scene_ladder(example.trimmed(), babble, PAPER_TARGETS, rng=seed).ladder
    # The ladder's very foot is level ground, which an ascent would never leave.
    targets = [target for target in PAPER_TARGETS if ladder.reaches(target)] or [ladder.high]
    start = ladder.weights(ladder.low + min(0.05, (targets[0] - ladder.low) / 2))
    small, published = (
        projection_pursuit(ladder.mixture, start=start, step=step) for step in (_SMALL_STEP, 1.0)
    )
    iterates = range(min(len(published.kurtosis), _MOST_CHECKED))
    changes = np.diff([kurtosis(published.sound(iterate)) for iterate in iterates])
    falls = int(np.sum(changes < -1e-6))
    rising = Claim.judged(
        "Figure 3",
        "Each iteration of equation 4 raises the kurtosis",
        "every one",
        f"{len(changes) - falls} of {len(changes)}",
        holds=falls == 0,
        rule="Measured again on each iterate's waveform, to within rounding.",
    )
    ascents = {_SMALL_STEP: small.kurtosis, 1.0: published.kurtosis}
    sounds = {f"k = {target:.3g}": ladder.sound(target) for target in targets}
    return [
        Section(
            "figure-3",
            "Figure 3: the ascent",
            f"{example.name}, 90 degrees to the right of a KEMAR head, with the babble in front.",
            pursuit_figure(ascents, targets),
            "Kurtosis at each iteration. The paper's step of 1 jumps over rungs.",
            data=[
                {"step": step, "iteration": iteration, "kurtosis": value}
                for step, values in ascents.items()
                for iteration, value in enumerate(values)
            ],
            claims=[rising],
        ),
        _figure_4(ladders, example.name, sounds),
    ]


def _figure_4(ladders: Ladders, name: str, sounds: dict[str, Sound]) -> Section:
    reached = [ladders.rungs(utterance) for utterance in ladders.rows]
    table = [_summary(target, reached) for target in PAPER_TARGETS]
    exact = sum(
        len(rows) == len(PAPER_TARGETS)
        and all(abs(row["kurtosis"] - row["target_kurtosis"]) <= _TOLERANCE for row in rows)
        for rows in reached
    )
    climbing = [bool(np.all(np.diff([row["snr_db"] for row in rows]) > 0)) for rows in reached]
    climbing = [rose for rose, rows in zip(climbing, reached, strict=True) if len(rows) > 1]
    clean = [kurtosis(utterance.trimmed()) for utterance in ladders.rows]
    claims = [
        Claim.judged(
            "Figure 4",
            "Tokens can be brought to kurtosis 0.38, 0.5, 1, 2.5 and 4 (share that can)",
            1.0,
            wilson_interval(exact, len(reached)),
            holds=[exact > 0, exact == len(reached)],
            rule=f"Every token is within {_TOLERANCE:g} of all five; in part if some are.",
        ),
        Claim.judged(
            "Section 3.3",
            "A sparser mixture is closer to the speech (tokens whose SNR rises at each rung)",
            "all",
            f"{sum(climbing)} of {len(climbing)}",
            holds=[any(climbing), all(climbing)],
            rule="Of the tokens that reach two rungs or more.",
        ),
        Claim.near("Figure 5", "Mean kurtosis of the clean speech", 7.42, mean_interval(clean)),
    ]
    first = next(iter(sounds.values()))
    columns = {"time_s": np.arange(first.length) / first.rate_hz}
    columns |= {label: sound.samples for label, sound in sounds.items()}
    return Section(
        "figure-4",
        "Figure 4: the rungs",
        f"The figure and the sounds are of {name}. The table has means over all tokens, whose "
        "stimuli are listed in ladder/manifest.csv.",
        waveforms_figure(sounds),
        "Waveforms at equal level, from the least sparse to the most.",
        data=[dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        table=table,
        claims=claims,
        sounds=sounds,
    )


def _summary(target: float, reached: list[list[Record]]) -> Record:
    rows = [row for own in reached for row in own if row["target_kurtosis"] == target]
    summary: Record = {"target": target, "tokens": f"{len(rows)} of {len(reached)}"}
    if rows:
        summary["largest_miss"] = max(abs(row["kurtosis"] - target) for row in rows)
        summary |= {name: float(np.mean([row[name] for row in rows])) for name in ("snr_db", "gp")}
    return summary
