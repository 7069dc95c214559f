"""What one listener goes through, as a generator that is sent each response in turn.

The steps depend only on the study, the listener's number and the responses so far. Sending the
stored responses again therefore brings a listener back to the very step that they left.
"""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from glimpsekit.listening.conditions import Condition
from glimpsekit.listening.stimuli import Recipe
from glimpsekit.listening.study import Study
from glimpsekit.listening.track import Track

_EAR_ATTEMPTS = 3
_HEADINGS = {"pretest": "In quiet", "practice": "Practice", "test": "What did you hear?"}
_HOW_TO_ANSWER = {
    "buttons": "After each sound, press the button for what you heard, or type it.",
    "slots": "After each sound, choose what you heard in each group, or type it, and confirm.",
    "typed": "After each sound, type the words that you heard and press Enter.",
}


@dataclass(frozen=True)
class Step:
    """A page. `kind` is "level", "ears", "message", "trial" or "end"."""

    kind: str
    heading: str = ""
    text: str = ""
    phase: str | None = None  # of a trial: "pretest", "practice" or "test"; of the end, its cause
    condition: str | None = None
    recipe: Recipe | None = None
    answer: tuple[str, ...] = ()
    track: Track | None = None
    run: int | None = None


Steps = Generator[Step, Sequence[str]]
_Check = Generator[Step, Sequence[str], bool]


def williams_row(conditions: int, row: int) -> list[int]:
    """A row of Williams's square: over its rows, each condition follows each other equally often.

    The square has as many rows as conditions, or twice as many if that number is odd.
    """
    order = [
        (row + (-(i // 2) if i % 2 == 0 else i // 2 + 1)) % conditions for i in range(conditions)
    ]
    return order[::-1] if conditions % 2 and row // conditions % 2 else order


class Procedure:
    """The steps of the listener with this `number`, counted from 0 in order of arrival."""

    def __init__(self, study: Study, number: int) -> None:
        self._study, self._number, self._rules = study, number, study.settings.procedure
        self._rng = np.random.default_rng([study.settings.seed, number])

    def steps(self) -> Steps:
        """Every page from the level setting to the end."""
        settings = self._study.settings
        yield self._level_step()
        if self._rules.ear_check and not (yield from self._ear_check()):
            text = "Left and right could not be told apart. Please tell the experimenter."
            yield Step("end", "The test cannot go on", text, phase="failed the ear check")
            return
        usual = f"{_HOW_TO_ANSWER[settings.task.kind]} Some sounds are very hard: guess if unsure."
        yield Step("message", "Instructions", settings.text.instructions or usual)
        clean = self._study.clean
        if clean and self._rules.pretest_trials and not (yield from self._pretest(clean)):
            yield Step("end", "Finished", settings.text.thanks, phase="failed the pre-test")
            return
        if self._rules.practice_trials:
            yield Step("message", "Practice", "The next trials are practice, and are not scored.")
            yield from self._with_breaks(self._practice())
        if self._rules.pretest_trials or self._rules.practice_trials:
            yield Step("message", "The test", "The test itself starts now.")
        yield from self._with_breaks(self._test())
        yield Step("end", "Finished", settings.text.thanks, phase="finished")

    def _level_step(self) -> Step:
        ear = self._rules.ear
        where = "both ears" if ear == "both" else f"your {ear} ear only"
        volume = (
            "Turn the volume down and play the sound. Then turn it up until the sound is "
            "comfortable but not loud, and leave it there: some trials are louder."
            if self._study.settings.level.calibration_db_spl is None
            else "Play the sound. The level is calibrated, so do not change the volume."
        )
        return Step(
            "level",
            "Set the level",
            f"Put on headphones. You will listen with {where}.\n\n{volume}",
        )

    def _ear_check(self) -> _Check:
        for attempt in range(_EAR_ATTEMPTS):
            if attempt:
                text = "Check that you are wearing stereo headphones, the right way round."
                yield Step("message", "Left and right", text)
            right = True
            for side in self._rng.permutation(["left", "right"] * 2).tolist():
                response = yield Step("ears", "Which ear is the sound in?", answer=(side,))
                right &= response[0] == side
            if right:
                return True
        return False

    def _pretest(self, clean: Condition) -> _Check:
        yield Step("message", "In quiet", "The first trials have no noise.")
        draws = self._draws(self._study.items_for(clean, "pretest"))
        scores = []
        for _ in range(self._rules.pretest_trials):
            step = self._trial("pretest", clean, next(draws))
            scores.append(self._study.task.score(step.answer, (yield step)))
        right, total = np.sum(scores, axis=0)
        return bool(right / total >= self._rules.pass_mark)

    def _practice(self) -> Steps:
        conditions = self._study.conditions
        pools = [self._study.items_for(condition, "practice") for condition in conditions]
        # One deck for each distinct pool, so that no item comes twice before all have come once.
        decks = {pool: self._draws(pool) for pool in pools}
        turns = self._shuffled_forever(len(conditions))
        for _ in range(self._rules.practice_trials):
            turn = next(turns)
            condition = conditions[turn]
            if condition.adaptive:
                condition = replace(condition, snr_db=self._study.new_tracks()[0].snr_db)
            yield self._trial("practice", condition, next(decks[pools[turn]]))

    def _test(self) -> Steps:
        study = self._study
        conditions = len(study.conditions)
        order = self._rng.permutation(conditions).tolist()
        if self._rules.order == "balanced":
            order = williams_row(conditions, self._number)
        queue: list[tuple[Condition, Iterator[Sequence[str]]]] = []
        for index in order:
            condition = study.conditions[index]
            # Each run of listeners is a Latin square of lists and conditions. The extra turn
            # between runs keeps a list from staying tied to one place in a balanced order.
            turn = (index + self._number + self._number // conditions) % conditions
            items, trials = study.items_for(condition, turn), study.trials_in(condition)
            trials = min(trials, len(items)) if study.lists else trials
            queue += [(condition, self._draws(items))] * (1 if condition.adaptive else trials)
        if self._rules.order == "mixed":
            queue = [queue[i] for i in self._rng.permutation(len(queue))]
        for condition, draws in queue:
            if condition.adaptive:
                yield from self._tracks(condition, draws)
            else:
                yield self._trial("test", condition, next(draws))

    def _tracks(self, condition: Condition, draws: Iterator[Sequence[str]]) -> Steps:
        for run, track in enumerate(self._study.new_tracks(), start=1):
            while not track.end:
                step = self._trial("test", condition, next(draws), track, run)
                right, total = self._study.task.score(step.answer, (yield step))
                track = track.after(right / total)

    def _with_breaks(self, trials: Steps) -> Steps:
        every, step = self._rules.break_every, next(trials)
        for done in count():
            if every and done and done % every == 0:
                yield Step("message", "Take a break", "Rest as long as you like, then go on.")
            response = yield step
            try:
                step = trials.send(response)
            except StopIteration:
                return

    def _trial(
        self,
        phase: str,
        condition: Condition,
        items: Sequence[str],
        track: Track | None = None,
        run: int | None = None,
    ) -> Step:
        recipe = Recipe(
            tokens=tuple(condition.tokens[item] for item in items),
            masker=condition.masker,
            snr_db=track.snr_db if track else condition.snr_db,
            seed=int(self._rng.integers(2**31)),
        )
        answer = self._study.answer(recipe.tokens)
        return Step(
            "trial", _HEADINGS[phase], "", phase, condition.name, recipe, answer, track, run
        )

    def _draws(self, pool: Sequence[str]) -> Iterator[Sequence[str]]:
        """The items of each trial: all of the pool in turn, or a fresh handful to be joined."""
        join = self._study.settings.stimuli.join
        singles = self._shuffled_forever(len(pool))
        while True:
            if join == 1:
                yield [pool[next(singles)]]
            else:
                yield [pool[i] for i in self._rng.choice(len(pool), join, replace=len(pool) < join)]

    def _shuffled_forever(self, size: int) -> Iterator[int]:
        while True:
            yield from self._rng.permutation(size).tolist()
