import numpy as np
import pytest

from structpr.core import decisions

INF, NAN = np.inf, np.nan


def summary(made):
    return [(int(w), decisions.STATUSES[s]) for w, s in zip(made.winner, made.status, strict=True)]


def test_exact_is_unknown_only_before_the_first_acceptance():
    made = decisions.exact(np.array([[0, 1, NAN], [NAN, 1, 0], [0, 0, 0], [1, 1, 0]]))
    assert summary(made) == [(1, "ok"), (-1, "unknown"), (-1, "rejected"), (0, "ok")]


def test_nearest_drops_a_class_beyond_its_limit_first():
    distances = np.array([[1, 2], [0.1 + 0.2, 0.3], [INF, INF], [0, NAN]])
    made = decisions.nearest(distances, np.array([0.3, 5]))
    assert summary(made) == [(1, "ok"), (0, "tie"), (-1, "rejected"), (-1, "unknown")]
    assert made.tied.tolist() == [[True, True]]


def test_bayes_takes_the_least_risk():
    loss = np.array([[0, 1, 1], [2, 0, 1], [10, 5, 0]], float)
    made = decisions.bayes(np.log([[0.7, 0.2, 0.1]]) - 5000, np.full(3, 1 / 3), loss)
    assert (summary(made), made.score[0]) == ([(2, "ok")], pytest.approx(0.1))


def test_an_impossible_class_is_never_the_safe_choice():
    loss = np.array([[0, 9, 0], [9, 0, 0], [0, 0, 0]], float)
    made = decisions.bayes(np.array([[-1, -2, -INF], [-INF] * 3]), np.full(3, 1 / 3), loss)
    assert summary(made) == [(0, "ok"), (-1, "rejected")]


def test_fuzzy():
    assert summary(decisions.fuzzy(np.array([[0.2, 0.7], [0, 0]]))) == [(1, "ok"), (-1, "rejected")]
