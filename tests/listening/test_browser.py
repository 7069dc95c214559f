"""Whole tests in Chromium, against `glimpsekit listen serve` in a process of its own.

Set GLIMPSEKIT_SCREENSHOTS to a folder to keep a picture of each kind of page.
"""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import glimpsekit as gk
from glimpsekit.listening.session import Session
from glimpsekit.listening.store import Store

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
# Notes which ears each sound reaches, and plays it fast, so that the tests need not wait.
# The device runs at 96 kHz, which no stimulus has.
EAVESDROP = """
window.AudioContext = AudioContext.bind(null, {sampleRate: 96000});
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...span) {
  const tracks = Array.from({length: this.buffer.numberOfChannels}, (_, i) => i);
  window.ears = tracks.map((i) => this.buffer.getChannelData(i).some((sample) => sample));
  this.playbackRate.value = 16;
  start.apply(this, span);
};
"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("GLIMPSEKIT_NO_SKIPS") else pytest.skip)("install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


class Laboratory:
    """A server that can be killed, and a browser whose script errors fail the test."""

    def __init__(self, browser, name):
        self.browser, self.name = browser, name
        self.process, self.context, self.port, self.errors = None, None, 0, []

    def start(self, *arguments):
        command = [sys.executable, "-m", "glimpsekit", "listen", *arguments, "--port", self.port]
        self.process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
        self.address, self.results = (self.process.stdout.readline().split()[1] for _ in range(2))
        self.port = urlsplit(self.address).port

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def open(self, address=None, **device):
        if not self.context:
            self.context = self.browser.new_context(**device)
            self.context.set_default_timeout(60_000)
            self.context.add_init_script(EAVESDROP)
            self.context.on("weberror", lambda event: self.errors.append(event.error))
        page = self.context.new_page()
        page.goto(address or self.address)
        return page

    def look(self, page, what):
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
        if folder := os.environ.get("GLIMPSEKIT_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{self.name} {what}.png"), full_page=True)

    def export(self, folder):
        page = self.open(self.results)
        self.look(page, "experimenter")
        with page.expect_download() as download:
            page.get_by_role("link", name="Export CSV").click()
        download.value.save_as(folder / "export.csv")
        return gk.tables.read_table(folder / "export.csv")


@pytest.fixture
def lab(browser, request):
    lab = Laboratory(browser, request.node.name[5:25])
    yield lab
    lab.kill()
    lab.context.close()
    assert not lab.errors


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def wait_for_step(page, number):
    expect(page.locator(f'#page[data-step="{number}"] fieldset')).to_have_js_property(
        "disabled", False
    )


def take_test(lab, page, path, respond, *, trials=None):
    """Go from the consent page to the end, or past so many trials, knowing each right answer."""
    session = Session(gk.listening.load_study(path), "", 0, simulated=True)
    expect(page.get_by_role("heading")).to_have_text("Before you start")
    lab.look(page, "consent")
    press(page, "I agree, start the test")
    while (step := session.step).kind != "end":
        if step.kind == "level":
            press(page, "Play the sound")
        wait_for_step(page, session.index)
        lab.look(page, step.kind)
        if step.kind == "trial" and session.trials_done == trials:
            return session.index
        given = step.answer
        if step.kind == "trial":
            given = respond(page, step.answer, session.trials_done) or given
        elif step.kind == "ears":
            press(page, {(True, False): "left", (False, True): "right"}[ears(page)])
        else:
            press(page, "Continue")
        session.advance(given)
    expect(page.get_by_role("heading")).to_have_text("Finished")
    lab.look(page, "end")
    return session.index


def ears(page):
    return tuple(page.evaluate("window.ears"))


def starter(path, kind, changes, **options):
    """The file that `listen init` writes, with some of its lines changed to shorten the test."""
    text = gk.listening.write_settings(path, kind, **options).read_text(encoding="utf-8")
    for name, value in changes.items():
        text = re.sub(rf"(?m)^(# )?{name} = .*$", f"{name} = {value}", text, count=1)
    path.write_text(text, encoding="utf-8")
    return path


SHORT = {"practice_trials": 0, "ear_check": "false"}


def click_button(page, answer, done):
    press(page, answer[0])


def test_digits_demo_by_keyboard(lab, tmp_path):
    def respond(page, answer, done):
        given = ["0"] * 3 if done % 2 else answer
        page.keyboard.type(f"{given[0]}5")
        page.keyboard.press("Backspace")
        page.keyboard.type("".join(given[1:]) + "\n")
        return given

    path = starter(tmp_path / "digits.toml", "digits", {"trials": 6, "practice_trials": 0})
    lab.start("demo", "--out", tmp_path)
    take_test(lab, lab.open(), path, respond)
    table = lab.export(tmp_path)
    assert table.numbers("snr_db").tolist() == [0, -4, 0, -2, 0, -2]
    assert table.text("track_end")[-1] == "trials"
    assert (table.numbers("response_time_s") > 0).all()
    assert (table.numbers("device_rate_hz") == 96_000).all()


def test_consonants_by_keyboard(lab, recordings, tmp_path):
    def respond(page, answer, done):
        page.keyboard.type("s\n" if answer == ("s",) else answer[0])  # "s" might become "sh"

    changes = SHORT | {"snr_db": [-6], "break_every": 2}
    options = {"speech": recordings, "answer_pattern": "a(.+)a"}
    path = starter(tmp_path / "t.toml", "consonants", changes, **options)
    lab.start("serve", path)
    take_test(lab, lab.open(), path, respond)
    table = lab.export(tmp_path)
    assert sorted(table.text("response")) == ["b", "d", "s", "sh"]
    assert table.numbers("correct").all()


def test_grid_on_a_phone(lab, recordings, tmp_path):
    def respond(page, answer, done):
        for label in (*answer, "Confirm"):
            page.get_by_role("button", name=label, exact=True).tap()

    for file, name in zip(sorted(recordings.iterdir()), ("bbaf2n", "lgizzs"), strict=False):
        gk.load(file).save(tmp_path / "grid" / f"{name}.wav")
    changes = SHORT | {"snr_db": [-6], "trials": 2}
    path = starter(tmp_path / "t.toml", "grid", changes, speech=tmp_path / "grid")
    lab.start("serve", path)
    take_test(lab, lab.open(**PHONE), path, respond)
    table = lab.export(tmp_path)
    assert sorted(table.text("response")) == ["f 2", "z 0"]
    assert table.numbers("correct").tolist() == [2, 2]


def test_words_typed_stay_text(lab, tmp_path):
    odd = '=1+1, "<img src=x>" 口'

    def respond(page, answer, done):
        page.keyboard.insert_text(odd if done else " ".join(answer).upper() + ".")
        page.keyboard.press("Enter")

    path = starter(tmp_path / "t.toml", "words", SHORT | {"snr_db": [-6], "trials": 2})
    lab.start("serve", path)
    take_test(lab, lab.open(), path, respond)
    table = lab.export(tmp_path)
    assert table.text("correct")[0] == table.text("total")[0]
    assert table.text("response")[1] == odd


def test_ladder_in_one_ear(lab, manifest, tmp_path):
    def respond(page, answer, done):
        assert ears(page) == (False, True)
        press(page, answer[0])

    changes = SHORT | {"pretest_trials": 1, "practice_trials": 1, "trials": 1}
    path = starter(tmp_path / "t.toml", "ladder", changes, manifest=manifest)
    lab.start("serve", path)
    take_test(lab, lab.open(), path, respond)
    table = lab.export(tmp_path)
    assert table.text("phase") == ["pretest", "practice"] + ["test"] * 4
    assert sorted(table.text("condition")[2:]) == ["clean", "rung 0", "rung 1", "rung 2"]
    report = lab.open(lab.results.replace("/?", "/report.html?"))
    expect(report.get_by_text("every response is correct")).to_be_visible()


def test_mishaps_lose_nothing_and_repeat_nothing(lab, settings_file):
    path = settings_file()
    lab.start("serve", path)
    page = lab.open()
    first = take_test(lab, page, path, click_button, trials=0)

    page.get_by_role("button", name="b", exact=True).dblclick()
    wait_for_step(page, first + 1)

    page.reload()
    press(page, "Play")
    press(page, "d")
    wait_for_step(page, first + 2)

    second_tab = lab.open()
    press(second_tab, "Play")
    press(second_tab, "s")
    wait_for_step(second_tab, first + 3)
    second_tab.close()
    press(page, "b")
    expect(page.get_by_role("alert")).to_contain_text("another tab")
    press(page, "Play")
    wait_for_step(page, first + 3)

    lab.kill()
    press(page, "sh")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    lab.look(page, "server down")
    page.close()
    lab.start("serve", path)
    page = lab.open()
    press(page, "Play")
    wait_for_step(page, first + 4)

    # The answer arrives but its acknowledgement does not, so the page sends it again.
    page.route("**/api/answer", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "d")
    wait_for_step(page, first + 5)

    with closing(Store(path.with_suffix(".sqlite"))) as store:
        rows = list(store.trials())
        assert len(store.listeners()) == 1
    assert [row["response"] for row in rows] == ["b", "d", "s", "sh", "d"]
    assert [row["resumed"] for row in rows[:4]] == [0, 1, 1, 1]
