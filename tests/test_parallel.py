import itertools
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import glimpsekit as gk
from glimpsekit.parallel import child_seeds, map_ordered


@given(st.lists(st.integers(0, 3), max_size=30), st.integers(1, 4))
def test_results_come_in_order_with_progress(delays_ms, workers):
    def work(item):
        time.sleep(item[1] / 1000)
        return item

    items, seen = list(enumerate(delays_ms)), []
    with gk.open_executor(workers) as pool:
        results = list(map_ordered(work, items, executor=pool, progress=lambda *a: seen.append(a)))
    assert results == items
    assert seen == [("", done, len(items)) for done in range(len(items) + 1)]


def test_only_a_few_items_are_taken_ahead():
    endless = itertools.count()
    with gk.open_executor(2) as pool:
        first = list(itertools.islice(map_ordered(abs, endless, executor=pool), 5))
    assert first == [0, 1, 2, 3, 4]
    assert next(endless) < 20


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_ordered(lambda item: 1 / item, [1, 0, 2]))


def test_more_items_do_not_change_the_first_seeds():
    assert child_seeds(7, 100)[:3] == child_seeds(7, 3)
    assert len(set(child_seeds(7, 100))) == 100


def test_bad_counts_and_seeds_are_refused():
    with pytest.raises(gk.InputError, match="workers"), gk.open_executor(0):
        pass
    with pytest.raises(gk.InputError, match="seed"):
        child_seeds(-1, 2)
