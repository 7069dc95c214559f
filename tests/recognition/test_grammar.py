import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import glimpsekit as gk

TEXT = "please [optional]\ncall dial\none two [repeat, keyword]\n"


@given(st.lists(st.sampled_from(["please", "call", "dial", "one", "two"]), max_size=4))
def test_a_grammar_accepts_what_its_regular_expression_does(words):
    for sentence in (words, ["call", *words]):
        match = re.fullmatch(r"(please )?(call|dial)( one| two)+", " ".join(sentence))
        assert gk.Grammar.parse(TEXT).accepts(sentence) == bool(match)


def test_a_file_as_people_save_it_gives_the_same_grammar(tmp_path):
    text = "\ufeff# Calls\r\n\r\nPlease [Optional]\r\n call, dial \r\none\ttwo [keyword repeat] # x"
    (tmp_path / "g.txt").write_bytes(text.encode())
    assert str(gk.Grammar.load(tmp_path / "g.txt")) == TEXT


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a [often]", "line 1"), ("a\n[b", "line 2"), ("", "no word"), ("a [optional]", "no word")],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, cause):
    (tmp_path / "g.txt").write_text(text)
    with pytest.raises(gk.InputError, match=f"g.txt.*{cause}"):
        gk.Grammar.load(tmp_path / "g.txt")


def test_grid_scores_the_letter_and_the_digit():
    grid, said = gk.Grammar.load("grid"), ["bin", "white", "at", "f", "two", "now"]
    assert [len(slot.words) for slot in grid.slots] == [4, 4, 4, 25, 10, 4]
    assert grid.score(said, ["set", "red", "by", "f", "two", "soon"]) == (2, 2)
    assert grid.score(said, ["bin", "white", "at", "s", "two", "now"]) == (1, 2)


@pytest.mark.parametrize(
    ("heard", "right"), [("one three", 2), ("one two two three", 2), ("six " * 9, 0)]
)
def test_missed_and_extra_words_each_cost_one(heard, right):
    assert gk.Grammar.load("digits").score(["one", "two", "three"], heard.split()) == (right, 3)


def test_a_required_word_may_fall_anywhere_in_a_repeated_slot():
    grammar = gk.Grammar.load("digits").requiring("two")
    assert all(map(grammar.accepts, (["two"], ["one", "two"], ["two", "two", "one"])))
    assert not grammar.accepts(["one", "three"])


def test_a_grammar_is_inferred_from_the_transcripts():
    def inferred(*texts):
        return str(gk.Grammar.infer([text.split() for text in texts]))

    assert inferred("go left", "look left", "go up") == "go look\nleft up\n"
    assert inferred("yes", "no no") == "no yes [repeat]\n"
    assert inferred("two one", "one two") == "one two [repeat]\n"
    assert "\nf [keyword]\n" in inferred("bin white at f two now")
