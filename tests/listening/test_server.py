import base64
import csv
import io
import json
import secrets
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest
import soundfile

import glimpsekit as gk
from glimpsekit.errors import InputError
from glimpsekit.listening.stimuli import Recipe
from glimpsekit.listening.store import Store


class Visitor:
    """One listener's browser."""

    def __init__(self, app, key=None):
        self.app, self.key = app, key or secrets.token_hex(16)

    def send(self, path, **body):
        method = "POST" if body else "GET"
        headers = {"X-Listener-Key": self.key}
        return self.app.test_client().open(path, method=method, json=body or None, headers=headers)

    def answer(self, page, *response):
        return self.send("/api/answer", step=page["step"], response=response).json

    def first_trial(self, **details):
        page = self.send("/api/join", consent=True, **details).json
        while page["kind"] != "trial":
            page = self.answer(page)
        return page


@pytest.fixture
def start(study_of):
    """Start the test anew on its database, giving the application and the store."""
    with ExitStack() as stack:

        def started(**changes):
            study = study_of(**changes)
            store = Store(study.path.with_suffix(".sqlite"), study.design)
            stack.callback(store.close)
            return gk.listening.create_app(study, store), store

        yield started


def test_a_trial_is_stored_with_all_that_describes_it(start):
    app, store = start()
    visitor = Visitor(app)
    page = visitor.first_trial()
    visitor.send("/api/answer", step=page["step"], response=["b"], response_time_s=0.8)
    (row,) = store.trials()
    assert (row["response"], row["response_time_s"], row["simulated"]) == ("b", 0.8, 0)
    assert row["correct"] == (row["stimulus"] == "aba.wav")
    assert np.isfinite([row["snr_db"], row["kurtosis"], row["gp"], row["hegp"]]).all()


def test_the_stored_recipe_remakes_the_very_samples_that_were_sent(start, study_of):
    app, store = start()
    visitor = Visitor(app)
    page = visitor.first_trial()
    visitor.answer(page, "b")
    stored = json.loads(next(store.trials())["recipe"])
    recipe = Recipe(*(stored[name] for name in ("tokens", "masker", "snr_db", "seed")))
    sent, _ = soundfile.read(io.BytesIO(base64.b64decode(page["audio"])), dtype="float32")
    np.testing.assert_array_equal(sent, study_of().stimuli.trial(recipe).sound.samples)


def test_racing_answers_store_one_and_only_it_is_acknowledged(start):
    (app, store), (second_server, _) = start(), start()
    visitor = Visitor(app)
    page = visitor.first_trial()
    tabs = [visitor, Visitor(second_server, visitor.key)] * 4
    choices = ["b", "b", "d", "d", "s", "s", "sh", "sh"]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda tab, choice: tab.answer(page, choice), tabs, choices))
    (row,) = store.trials()
    assert [reply["accepted"] for reply in replies] == [c == row["response"] for c in choices]
    assert {reply["step"] for reply in replies} == {page["step"] + 1}


def test_an_answer_that_cannot_be_stored_is_not_acknowledged(start):
    app, store = start()
    visitor = Visitor(app)
    page = visitor.first_trial()
    with closing(sqlite3.connect(store.path)) as other:
        other.execute(
            "CREATE TRIGGER full BEFORE INSERT ON responses BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
        assert visitor.send("/api/answer", step=page["step"], response=["b"]).status_code == 503
        other.execute("DROP TRIGGER full")
    assert visitor.answer(page, "b")["accepted"]
    assert len(list(store.trials())) == 1


def test_a_new_server_resumes_a_track_at_the_same_sound(start, digits):
    visitor = Visitor(start(**digits)[0])
    page = visitor.first_trial()
    for _ in range(2):
        page = visitor.answer(page, *"123")
    resumed = Visitor(start(**digits)[0], visitor.key).send("/api/page").json
    assert resumed | {"accepted": True} == page


def test_changed_settings_or_recordings_are_refused_once_someone_has_begun(start, recordings):
    start(stimuli={"snr_db": [3]})
    Visitor(start()[0]).first_trial()
    with pytest.raises(InputError, match=r"stimuli.snr_db \(was \[-10.0, 0.0\]\)"):
        start(stimuli={"snr_db": [-10, 3]})
    shutil.copytree(recordings, recordings.with_name("moved"))
    assert len(start(stimuli={"speech": "moved"})[1].listeners()) == 1
    gk.load(recordings / "aba.wav").gained(-1).save(recordings / "aba.wav")
    with pytest.raises(InputError, match="the recordings"):
        start()


def test_an_older_server_takes_no_listener_after_the_settings_have_changed(start):
    old, _ = start()
    start(seed=5)
    assert "replaced" in Visitor(old).send("/api/join", consent=True).json["error"]


def test_trials_differ_in_nothing_but_their_samples_and_count(start, prepared):
    app, _ = start(stimuli=prepared | {"clean": True})
    visitor, shapes = Visitor(app), set()
    page = visitor.answer(visitor.first_trial(), "b")
    while page["kind"] == "trial":
        audio = base64.b64decode(page["audio"])
        rest = {name: page[name] for name in page.keys() - {"audio", "step", "done"}}
        shapes.add((json.dumps(rest, sort_keys=True), len(audio), audio[: audio.index(b"data")]))
        page = visitor.answer(page, "b")
    assert len(shapes) == 1
    assert page["done"] == 16
    assert not any(word in visitor.send("/").text for word in ("rung", ".wav", "clean"))


def test_a_listener_reaches_only_their_own_data(start):
    app, store = start()
    first, second = Visitor(app), Visitor(app)
    page, other = first.first_trial(), second.first_trial()
    second.send("/api/answer", step=page["step"], response=["b"], code=page["code"])
    assert [row["listener"] for row in store.trials()] == [other["code"]]
    assert first.send("/api/page").json["step"] == page["step"]
    for key in (page["code"], secrets.token_hex(16), store.token):
        assert Visitor(app, key).send("/api/page").status_code == 401
    for path in ("", "trials.csv", "report.html"):
        for query in ("", "?token=", f"?token={first.key}", "?token=é"):
            assert first.send(f"/experimenter/{path}{query}").status_code == 403


def test_no_file_is_served(start):
    visitor = Visitor(start()[0])
    for path in ("test.toml", "test.sqlite", "vcv/aba.wav", "static/../store.py"):
        assert visitor.send(f"/{path}").status_code == 404
    assert visitor.send("/static/%2e%2e/store.py").status_code == 404


def test_a_listed_code_admits_one_listener(start):
    app, _ = start(procedure={"codes": ["P01"]})
    assert Visitor(app).first_trial(code=" p01 ")["code"] == "P01"
    for code, message in (("P01", "in use"), ("P02", "not on the list")):
        assert message in Visitor(app).send("/api/join", consent=True, code=code).json["error"]


@pytest.mark.parametrize(
    "body",
    [{"response": ["z"]}, {"response": "b"}, {"response": []}, {"step": "2"}, {"step": -1}],
)
def test_a_bad_answer_is_refused_and_stores_nothing(start, body):
    app, store = start()
    visitor = Visitor(app)
    good = {"step": visitor.first_trial()["step"], "response": ["b"]}
    assert visitor.send("/api/answer", **good | body).status_code == 400
    assert not list(store.trials())


def test_typed_text_stays_text(start):
    markup, formula = "<script>alert(1)</script>", '=SUM(1,"2")'
    app, store = start(title=markup, task={"kind": "typed"}, text={"consent": markup})
    visitor = Visitor(app)
    visitor.answer(visitor.answer(visitor.first_trial(), markup), formula)
    for path in ("/", "/experimenter/", "/experimenter/report.html"):
        reply = visitor.send(f"{path}?token={store.token}")
        assert reply.status_code == 200
        assert markup not in reply.text
    table = visitor.send(f"/experimenter/trials.csv?token={store.token}").text
    assert [row["response"] for row in csv.DictReader(io.StringIO(table))] == [
        markup,
        f"'{formula}",
    ]


def test_a_database_of_another_kind_or_a_newer_format_is_left_alone(start, tmp_path):
    with closing(sqlite3.connect(tmp_path / "test.sqlite")) as other:
        other.execute("CREATE TABLE mine (x)")
    with pytest.raises(InputError, match="not a listening test's database"):
        start()
    (tmp_path / "test.sqlite").unlink()
    with closing(sqlite3.connect(start()[1].path)) as newer:
        newer.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="upgrade"):
        start()
