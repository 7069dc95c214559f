from collections import Counter
from itertools import groupby, pairwise

import pytest

from glimpsekit.errors import InputError
from glimpsekit.listening.procedure import williams_row
from glimpsekit.listening.session import Session

SENTENCES = {"speech": "shipped:sentences", "snr_db": [-8, -4, 0], "answer_pattern": None}


def steps(study, number=0, *, wrong=lambda session: False):
    session, seen = Session(study, "A", number, simulated=True), []
    while (step := session.step).kind != "end":
        seen.append(step)
        session.advance(["?"] if wrong(session) else list(step.answer) or [])
    return [*seen, step]


def scored(study, number):
    return [step for step in steps(study, number) if step.phase == "test"]


def test_the_papers_procedure_on_a_ladder(study_of, prepared):
    study = study_of(preset="li-lutman", stimuli=prepared, procedure={"ear_check": True})
    seen = steps(study)
    phases = [(phase, len(list(run))) for phase, run in groupby(s.phase for s in seen if s.recipe)]
    assert phases == [("pretest", 39), ("practice", 107), ("test", 16)]
    assert study.planned_trials == 39 + 107 + 16
    assert {step.condition for step in seen if step.phase == "pretest"} == {"clean"}
    assert [step.heading for step in seen].count("Take a break") == 1
    pairs = {(step.condition, step.answer) for step in seen if step.phase == "test"}
    assert len(pairs) == 16


@pytest.mark.parametrize(("errors", "end"), [(1, "finished"), (2, "failed the pre-test")])
def test_the_pass_mark_is_97_percent(study_of, errors, end):
    seen = steps(study_of(preset="li-lutman"), wrong=lambda s: s.trials_done < errors)
    assert seen[-1].phase == end


def test_a_ladder_of_finished_mixtures_is_never_taken_for_clean_speech(
    study_of, prepared, manifest
):
    manifest.write_text(manifest.read_text().replace(",extra", ",target_kurtosis"))
    with pytest.raises(InputError, match="no clean speech"):
        study_of(preset="li-lutman", stimuli=prepared)


def test_swapped_ears_end_the_test_after_three_tries(study_of):
    seen = steps(study_of(procedure={"ear_check": True}), wrong=lambda s: s.step.kind == "ears")
    assert [step.kind for step in seen].count("ears") == 12
    assert seen[-1].phase == "failed the ear check"


def test_orders_follow_the_seed_and_differ_between_listeners(study_of):
    first, again, other = study_of(), study_of(), study_of(seed=1)
    assert scored(first, 0) == scored(again, 0)
    assert scored(first, 0) != scored(first, 1)
    assert scored(first, 0) != scored(other, 0)


@pytest.mark.parametrize("conditions", range(2, 8))
def test_in_williams_square_each_condition_follows_each_other_equally(conditions):
    rows = [williams_row(conditions, row) for row in range(2 * conditions)]
    follows = Counter(pair for row in rows for pair in pairwise(row))
    assert len(follows) == conditions * (conditions - 1)
    assert set(follows.values()) == {2}


def test_lists_give_each_sentence_once_a_listener_and_once_a_condition(study_of):
    study = study_of(stimuli=SENTENCES, task={"kind": "typed"})
    heard = [[(s.recipe.tokens, s.condition) for s in scored(study, k)] for k in range(3)]
    assert all(len(one) == len(dict(one)) == 12 for one in heard)
    assert len({pair for one in heard for pair in one}) == 36


def test_too_few_sentences_for_the_lists_are_refused(study_of):
    with pytest.raises(InputError, match="needs 5 recordings"):
        study_of(stimuli=SENTENCES, task={"kind": "typed"}, procedure={"trials": 5})
