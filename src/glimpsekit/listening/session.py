"""One listener's place in a study: the page that they are on, and the record of their answer."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from glimpsekit.audio import Sound
from glimpsekit.errors import InputError
from glimpsekit.listening.columns import FORMAT_COLUMN, FORMAT_VERSION
from glimpsekit.listening.procedure import Procedure
from glimpsekit.listening.study import Study

Record = dict[str, Any]


class Session:
    """Walks a listener through the procedure. It stores nothing: see `record` and `advance`.

    Without `measured`, a record is made without its sound, which is much quicker.
    """

    def __init__(
        self, study: Study, code: str, number: int, *, simulated: bool, measured: bool = True
    ) -> None:
        self._study, self._code, self._simulated, self._measured = study, code, simulated, measured
        self._steps = Procedure(study, number).steps()
        self.step, self.index, self.trials_done = next(self._steps), 0, 0
        self._facts: Record | None = None

    def sound(self) -> Sound | None:
        """What this step plays, if anything."""
        step, stimuli = self.step, self._study.stimuli
        if step.recipe is None:
            if step.kind == "ears":
                return stimuli.ear_sound(step.answer[0])
            return stimuli.level_sound() if step.kind == "level" else None
        stimulus = stimuli.trial(step.recipe, measured=self._facts is None)
        if self._facts is None:
            recipe = asdict(step.recipe) | {
                "noise_offset_s": stimulus.noise_offset_s,
                "reference_dbfs": stimuli.levels.reference_db,
            }
            self._facts = stimulus.record | {"recipe": json.dumps(recipe, ensure_ascii=False)}
        return stimulus.sound

    def facts(self) -> Record:
        """The recipe, level and measures of this trial."""
        if self.step.recipe and not self._measured:
            return self._study.stimuli.known_facts(self.step.recipe)
        if self._facts is None:
            self.sound()
        return self._facts or {}

    def allows(self, response: Sequence[str]) -> bool:
        """Whether this step can take the response."""
        if self.step.kind == "trial":
            return self._study.task.allows(response)
        if self.step.kind == "ears":
            return list(response) in (["left"], ["right"], ["both"])
        return self.step.kind != "end" and not response

    def record(self, response: Sequence[str]) -> Record:
        """What is to be stored for this step: for a trial, its row in the export."""
        step, study = self.step, self._study
        if step.kind != "trial":
            return self._identity()
        correct, total = study.task.score(step.answer, response)
        record = {
            "listener": self._code,
            "simulated": int(self._simulated),
            "step": self.index,
            "phase": step.phase,
            **self._identity(),
            "response": " ".join(response),
            "correct": correct,
            "total": total,
            "chance": study.task.chance,
            **self.facts(),
            "ear": study.settings.procedure.ear,
            "task": study.task.kind,
            "predictor": study.predictor,
            FORMAT_COLUMN: FORMAT_VERSION,
        }
        if step.track:
            track = step.track.after(correct / total)
            record |= {"run": step.run, "reversal": int(track.just_reversed)}
            record |= {"track_end": track.end, "srt_db": track.srt_db}
        return record

    def advance(self, response: Sequence[str]) -> None:
        """Go on to the step that follows this response."""
        self.trials_done += self.step.kind == "trial"
        self.step, self.index, self._facts = self._steps.send(response), self.index + 1, None

    def replay(self, response: Sequence[str], record: Record) -> None:
        """Go past a step that was answered before, if it is still the same step."""
        if self.step.kind == "end" or any(record.get(k) != v for k, v in self._identity().items()):
            raise InputError(
                f"listener {self._code} began with releases of glimpsekit and NumPy that order the "
                "trials differently; go back to those to finish"
            )
        self.advance(response)

    def _identity(self) -> Record:
        identity: Record = {"answer": " ".join(self.step.answer)}
        if recipe := self.step.recipe:
            identity |= {"condition": self.step.condition, "stimulus": " + ".join(recipe.tokens)}
        return identity
