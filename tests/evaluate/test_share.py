from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest

from skillmerge.evaluate.trials import Share, Shift


@given(st.integers(0, 500), st.integers(1, 500))
def test_an_interval_is_wilsons(hits, misses):
    expected = binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert Share(hits, hits + misses).interval == approx(tuple(expected), abs=1e-4)


def test_no_requests_give_no_figure():
    assert (Share().value, Share().interval, Shift().value, Shift().interval) == (None,) * 4


def test_a_change_is_sure_only_when_requests_move_one_way():
    steady = Shift.between([False] * 10 + [True] * 90, [True] * 100)
    churning = Shift.between([False] * 55 + [True] * 45, [True] * 55 + [False] * 45)
    assert steady.value == churning.value == approx(0.1)
    assert churning.interval[0] < 0 < steady.interval[0]
