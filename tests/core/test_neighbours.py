from itertools import combinations, permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from structpr.core import neighbours
from structpr.core.decisions import OK, REJECTED, TIE

DISTANCES = arrays(float, (3, 5), elements=st.sampled_from([0, 1, 2, 3, np.inf]))
LABELS = st.permutations([0, 0, 1, 1, 2]).map(np.array)


@given(DISTANCES, LABELS, st.integers(1, 6), st.sampled_from([1, np.inf]))
def test_the_vote_is_the_mean_over_all_orders_of_the_etalons(distances, labels, k, limit):
    votes = neighbours.vote(distances, labels, 3, k, limit)
    for row, shares in zip(distances, votes.shares, strict=True):
        counts = np.zeros(3)
        for order in permutations(range(5)):
            for etalon in sorted(order, key=row.__getitem__)[:k]:
                counts[labels[etalon]] += row[etalon] <= limit and row[etalon] < np.inf
        assert_allclose(shares, counts / max(1, counts.sum()))


def test_distances_that_differ_by_rounding_tie():
    votes = neighbours.vote(np.array([[0.1 + 0.2, 0.3]]), np.array([0, 1]), 2, k=1, limit=0.3)
    assert neighbours.decide(votes).status.tolist() == [TIE]


def test_decisions():
    distances = np.array([[2, 1, 9], [1, 1, 9], [7, 8, 9], [1, 9, 2.0]])
    votes = neighbours.vote(distances, np.array([0, 1, 0]), 2, k=2, limit=5)
    made = neighbours.decide(votes)
    assert made.winner.tolist() == [1, 0, -1, 0]
    assert made.status.tolist() == [OK, TIE, REJECTED, OK]
    assert made.tied.tolist() == [[True, True]]
    strict = neighbours.decide(votes, min_share=0.6)
    assert (strict.winner.tolist(), len(strict.tied)) == ([-1, -1, -1, 0], 0)
    assert neighbours.decide(votes, np.array([[0, 1], [3.0, 0]])).winner.tolist() == [1, 1, -1, 0]
    assert neighbours.vote_errors(votes, np.array([1, 0, 0, 1])) == 3
    assert neighbours.choose_k([2, 1, 1, 3], [1, 3, 5, 7]) == 5


@given(DISTANCES, LABELS)
def test_reductions_by_class(distances, labels):
    groups = [distances[:, labels == code] for code in range(3)]
    assert_allclose(neighbours.class_means(distances, labels, 3).T, [g.mean(1) for g in groups])
    assert_allclose(neighbours.class_minima(distances, labels, 3).T, [g.min(1) for g in groups])


@given(arrays(float, (7, 7), elements=st.integers(1, 20), fill=st.nothing()), st.integers(1, 3))
def test_no_swap_improves_the_medoids(distances, count):
    np.fill_diagonal(distances, 0)
    assert neighbours.medoid([distances[:2], distances[2:]]) == distances.sum(axis=1).argmin()
    found = set(neighbours.medoids(distances, count).tolist())
    near = [list(c) for c in combinations(range(7), count) if len(found - set(c)) <= 1]
    assert len(found) == count
    assert distances[list(found)].min(0).sum() == min(distances[c].min(0).sum() for c in near)


def test_medoids_cover_groups_out_of_each_others_reach():
    distances = np.full((4, 4), np.inf)
    distances[:3, :3], distances[3, 3] = [[0, 1, 2], [1, 0, 1], [2, 1, 0]], 0
    assert neighbours.medoids(distances, 2).tolist() == [1, 3]
    assert neighbours.medoids(np.zeros((3, 3)), 2).tolist() == [0]
