"""The live sessions of a study. The database is the truth, and a session only follows it."""

import base64
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from glimpsekit.listening.session import Record, Session
from glimpsekit.listening.store import Listener, Store
from glimpsekit.listening.study import Study


@dataclass
class _Seat:
    session: Session
    lock: threading.Lock = field(default_factory=threading.Lock)
    # The step that was last handed out in the ordinary way, as the reply to an answer.
    unbroken: int = -1


class Sessions:
    """Hands each listener their page and takes their answer, from any number of threads."""

    def __init__(self, study: Study, store: Store) -> None:
        self.study, self.store = study, store
        self._seats: dict[str, _Seat] = {}

    def page(self, listener: Listener) -> Record:
        """The page that the listener is on, for one who has just arrived or come back."""
        with self._seat(listener) as seat:
            seat.unbroken = -1
            return self._page(listener, seat.session)

    def answer(
        self, listener: Listener, step: int, response: list[str], details: Record
    ) -> Record | None:
        """Store a response if it answers the current step, and give the page that follows.

        `accepted` says whether this response is the stored one, now or from an earlier sending.
        A response that the step does not offer gives None.
        """
        with self._seat(listener, expected_step=step) as seat:
            session = seat.session
            if step == session.index:
                if not session.allows(response):
                    return None
                record = session.record(response)
                record |= details | {"resumed": int(seat.unbroken != step)}
                if self.store.add(listener.code, step, session.step.kind, response, record):
                    session.advance(response)
                    seat.unbroken = session.index
                    return self._page(listener, session) | {"accepted": True}
                self._catch_up(listener, session)
            stored = self.store.history(listener.code, step)
            accepted = bool(stored) and stored[0][0] == response
            return self._page(listener, session) | {"accepted": accepted}

    def standing(self, listener: Listener) -> Record:
        """How far a listener has come, for the experimenter."""
        with self._seat(listener) as seat:
            step = seat.session.step
            return {
                "trials": seat.session.trials_done,
                "status": step.phase or step.heading.lower(),
            }

    @contextmanager
    def _seat(self, listener: Listener, expected_step: int = -1) -> Iterator[_Seat]:
        if listener.code not in self._seats:
            simulated = bool(listener.simulated)
            session = Session(self.study, listener.code, listener.number, simulated=simulated)
            self._seats.setdefault(listener.code, _Seat(session))
        seat = self._seats[listener.code]
        with seat.lock:
            # The usual answer skips this reading: if its step is taken, storing it will tell.
            if seat.session.index != expected_step:
                self._catch_up(listener, seat.session)
            yield seat

    def _catch_up(self, listener: Listener, session: Session) -> None:
        for response, record in self.store.history(listener.code, session.index):
            session.replay(response, record)

    def _page(self, listener: Listener, session: Session) -> dict[str, Any]:
        """All that the browser is ever told. Any two trials differ only in samples and count."""
        step, sound = session.step, session.sound()
        planned = self.study.planned_trials
        return {
            "code": listener.code,
            "step": session.index,
            "kind": step.kind,
            "heading": step.heading,
            "text": step.text,
            "done": planned if step.kind == "end" else session.trials_done,
            "planned": planned,
            "audio": sound and base64.b64encode(sound.wav_bytes()).decode(),
        }
