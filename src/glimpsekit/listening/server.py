"""The web server of a listening test.

Audio travels inside the reply that moves a listener on, so no address names a file, a trial or
a listener. A listener is known only by the secret key that their browser sends.
"""

import hmac
import io
import ipaddress
import logging
import re
import socket
from collections.abc import Callable
from contextlib import closing
from typing import Any, NoReturn

from glimpsekit.errors import InputError, check_count, check_number, import_extra
from glimpsekit.listening import results
from glimpsekit.listening.columns import COLUMNS
from glimpsekit.listening.sessions import Sessions
from glimpsekit.listening.stimuli import Recipe
from glimpsekit.listening.store import Listener, Store, database_path
from glimpsekit.listening.study import Study
from glimpsekit.listening.tasks import MOST_CHARACTERS
from glimpsekit.tables.writing import csv_writer

flask = import_extra("flask", "listen")

_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
_KEY = re.compile(r"[0-9a-f]{32}")
_THREADS = 16  # they mostly wait for the disk
_log = logging.getLogger(__name__)


class _Refusal(Exception):
    """An HTTP status, and a message that the browser may see."""


def create_app(study: Study, store: Store | None = None) -> Any:
    """The test as a WSGI application. Responses go beside the settings, unless to `store`."""
    sessions = Sessions(study, store or Store(database_path(study.path), study.design))
    _warm_up(study)
    app = flask.Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 16_384
    app.register_blueprint(_listener_pages(sessions))
    app.register_blueprint(_experimenter_pages(sessions), url_prefix="/experimenter")

    @app.after_request
    def protect(response: Any) -> Any:
        response.headers.setdefault("Content-Security-Policy", _POLICY)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(_Refusal)
    def refuse(refusal: _Refusal) -> Any:
        status, message = refusal.args
        return {"error": message}, status

    @app.errorhandler(InputError)
    def hide(error: InputError) -> Any:
        # The message may name a file, and so an answer: it is for the experimenter alone.
        _log.error("Error: %s", error)
        return {"error": "The test has a problem. Please tell the experimenter."}, 503

    return app


def serve(
    study: Study,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    ready: Callable[[str, str], None] = print,
) -> None:
    """Run a test until interrupted. Port 0 takes any free one.

    `ready` is called with the listeners' address and the experimenter's, which holds the token.
    """
    waitress = import_extra("waitress", "listen")
    check_count("port", port, low=0, high=65_535)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        door = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port} ({error.strerror}); "
            "choose another --port or --host"
        ) from error
    with door, closing(Store(database_path(study.path), study.design)) as store:
        # A short queue is normal with many listeners, and not worth a warning each time.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(
            create_app(study, store),
            sockets=[door],
            threads=_THREADS,
            connection_limit=400,
            max_request_body_size=65_536,
            outbuf_overflow=2**26,
        )
        bound, port = door.getsockname()[:2]
        if not ipaddress.ip_address(bound).is_loopback:
            _log.warning("Other machines can reach this test, over plain HTTP.")
        name = socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else host
        address = f"http://{f'[{name}]' if ':' in name else name}:{port}/"
        ready(address, f"{address}experimenter/?token={store.token}")
        server.run()


def _warm_up(study: Study) -> None:
    """Compile the measures now, so that the first listener does not wait for it."""
    condition = study.conditions[0]
    snr_db = None if condition.masker is None else 0.0
    study.stimuli.trial(Recipe((next(iter(condition.tokens.values())),), condition.masker, snr_db))


def _listener_pages(sessions: Sessions) -> Any:
    pages = flask.Blueprint("listener", __name__)
    study, store, settings = sessions.study, sessions.store, sessions.study.settings

    def known() -> Listener:
        return store.listener(_key()) or _refuse(401, "This link is not part of the test.")

    @pages.get("/")
    def first_page() -> Any:
        setup = {
            "study": store.name,
            "consent": settings.text.consent,
            "asksForCode": bool(settings.procedure.codes),
            "task": study.task.kind,
            "slots": study.task.slots,
            "mostCharacters": MOST_CHARACTERS,
        }
        return flask.render_template("listener.html", title=settings.title, setup=setup)

    @pages.post("/api/join")
    def join() -> Any:
        body, code = _body(), None
        if body.get("consent") is not True:
            _refuse(400, "The test needs your consent.")
        if settings.procedure.codes:
            codes = {code.casefold(): code for code in settings.procedure.codes}
            code = codes.get(str(body.get("code")).strip().casefold())
            code = code or _refuse(403, "That code is not on the list.")
        try:
            listener = store.join(_key(), code=code, simulated=body.get("simulated") is True)
        except InputError as error:
            _refuse(403, str(error))
        return sessions.page(listener)

    @pages.get("/api/page")
    def page() -> Any:
        return sessions.page(known())

    @pages.post("/api/answer")
    def answer() -> Any:
        listener = known()
        try:
            step, response, details = _parsed_answer(_body())
        except InputError as error:
            _refuse(400, str(error))
        reply = sessions.answer(listener, step, response, details)
        return reply or _refuse(400, "That response is not one that this page offers.")

    return pages


def _experimenter_pages(sessions: Sessions) -> Any:
    pages = flask.Blueprint("experimenter", __name__)
    study, store = sessions.study, sessions.store

    @pages.before_request
    def check_token() -> None:
        if not hmac.compare_digest(
            flask.request.args.get("token", "").encode(), store.token.encode()
        ):
            _refuse(403, "Use the experimenter's link that the server printed.")

    @pages.get("/")
    def overview() -> Any:
        trials = [trial for trial in store.trials() if trial["phase"] == "test"]
        summary = results.analyze(trials).summary() if trials else {}
        return flask.render_template(
            "experimenter.html",
            study=study,
            token=store.token,
            listeners=[(listener, sessions.standing(listener)) for listener in store.listeners()],
            summary=summary,
            scores={own["listener"]: own for own in summary.get("listener_fits", ())},
        )

    @pages.get("/trials.csv")
    def table() -> Any:
        text = io.StringIO()
        write = csv_writer(text, COLUMNS)
        for record in store.trials():
            write(record)
        headers = {"Content-Disposition": "attachment; filename=trials.csv"}
        return flask.Response(text.getvalue(), mimetype="text/csv", headers=headers)

    @pages.get("/report.html")
    def report() -> Any:
        from glimpsekit.report.listening import listening_report

        try:
            analysis = results.analyze(list(store.trials()))
        except InputError as error:
            _refuse(404, str(error))
        policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
        page = listening_report(analysis, title=study.settings.title)
        return page.html(), {"Content-Security-Policy": policy}

    return pages


def _refuse(status: int, message: str) -> NoReturn:
    raise _Refusal(status, message)


def _key() -> str:
    key = flask.request.headers.get("X-Listener-Key", "")
    return key if _KEY.fullmatch(key) else _refuse(401, "This link is not part of the test.")


def _body() -> dict[str, Any]:
    body = flask.request.get_json(silent=True)
    return body if isinstance(body, dict) else _refuse(400, "Send a JSON object.")


def _parsed_answer(body: dict[str, Any]) -> tuple[int, list[str], dict[str, float]]:
    response = body.get("response")
    if not isinstance(response, list) or not all(isinstance(item, str) for item in response):
        raise InputError("the response must be a list of texts")
    details = {
        name: check_number(name, body[name], low=0, high=1e9)
        for name in ("response_time_s", "device_rate_hz")
        if body.get(name) is not None
    }
    # Half of a surrogate pair can be typed, but not written as UTF-8.
    texts = [item.encode(errors="replace").decode() for item in response]
    return check_count("step", body.get("step"), low=0, high=10**9), texts, details
