import pytest

from glimpsekit.errors import InputError
from glimpsekit.listening.settings import TaskSettings
from glimpsekit.listening.tasks import make_task


def test_grid_takes_the_letter_and_digit_and_chance_is_7_percent():
    task = make_task(TaskSettings("slots", slots=("letter", "digit")), [])
    assert task.answer("bin blue at f two now") == ("f", "2")
    assert task.score(("f", "2"), ["s", "2"]) == (1, 2)
    assert task.chance == pytest.approx(0.07)
    with pytest.raises(InputError, match="no word for slot 2"):
        task.answer("a cat")


def test_a_triplet_scored_whole_needs_every_digit_in_its_place():
    task = make_task(TaskSettings("slots", slots=("digit",) * 3, score="whole"), [])
    assert [task.score("123", given) for given in ("123", "132")] == [(1, 1), (0, 1)]
    assert task.chance == pytest.approx(0.001)
    assert not task.allows(["1", "2"])


@pytest.mark.parametrize(
    ("typed", "right"),
    [("THE dogs, 2 the", 4), ("the dog\u2019s two", 3), ("the the the", 2), ("", 0), ("do", 0)],
)
def test_typed_words_count_once_whatever_their_form(typed, right):
    task = make_task(TaskSettings("typed"), [])
    assert task.score(task.answer("The dog's two, the end."), [typed]) == (right, 5)


def test_buttons_keep_labels_that_differ_by_case_or_a_mark():
    task = make_task(TaskSettings(), ["s", "S", "a:", "a", "s"])
    assert [task.answer(label) for label in ("S", "s", "a:")] == [("S",), ("s",), ("a:",)]
    assert task.slots == (("a", "a:", "S", "s"),)
