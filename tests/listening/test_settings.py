import pytest

import glimpsekit as gk
from glimpsekit.errors import InputError
from glimpsekit.listening.kinds import KINDS, TASKS
from glimpsekit.listening.settings import read_settings


@pytest.mark.parametrize("task", [None, *TASKS])
@pytest.mark.parametrize("kind", KINDS)
def test_every_starter_is_valid(tmp_path, kind, task):
    path = gk.listening.write_settings(tmp_path / "test.toml", kind, task=task)
    assert read_settings(path).title == KINDS[kind][0]


def test_a_starter_holds_any_path_and_replaces_no_file(tmp_path):
    folder = tmp_path / 'Zoë\'s "best" 口'
    path = gk.listening.write_settings(tmp_path / "a" / "t.toml", "words", speech=folder)
    assert (path.parent / read_settings(path).stimuli.speech).resolve() == folder.resolve()
    with pytest.raises(InputError, match="already exists"):
        gk.listening.write_settings(path)


def test_the_preset_is_the_papers_procedure_and_can_be_overridden(settings_file):
    settings = read_settings(settings_file(preset="li-lutman", procedure={"ear": "Left"}))
    rules = settings.procedure
    assert (rules.pass_mark, rules.practice_trials, rules.order) == (0.97, 107, "random")
    assert (rules.ear, settings.stimuli.clean) == ("left", True)


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    path = gk.listening.write_settings(tmp_path / "test.toml")
    before = read_settings(path)
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert read_settings(path) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"procedure": {"trails": 3}}, "procedure.trails is not a setting; did you mean trials"),
        ({"procedure": {"trials": 10**9}}, "from 1 to 10000"),
        ({"procedure": {"pass_mark": 97}}, "pass_mark is 97"),
        ({"procedure": {"ear_check": "no"}}, "true or false"),
        ({"procedure": {"codes": ["a1", "A1"]}}, "letter case"),
        ({"stimuli": {"snr_db": [0, 0]}}, "none twice"),
        ({"stimuli": {"snr_db": "-6, 0"}}, "finite number"),
        ({"stimuli": {"manifest": "m.csv"}}, "either stimuli.speech"),
        ({"track": {}}, "either stimuli.snr_db"),
        ({"task": {"kind": "slots"}}, "task.slots goes with"),
        ({"task": {"kind": "slots", "slots": [["a b", "c"]]}}, "one word"),
        ({"level": {"calibration_db_spl": 85, "margin_db": 20}}, "105 dB SPL"),
        ({"level": 3}, "as a section"),
        ({"format_version": 2}, "newer"),
    ],
)
def test_a_wrong_setting_is_named(settings_file, changes, message):
    with pytest.raises(InputError, match=message):
        read_settings(settings_file(**changes))
