import random

import pytest

import structpr
from structpr.learn import Auto, StateMerging


def mislabelled(seed, wrong, modulus=2):
    """400 distinct strings, labelled by their number of ones, and the rows that are wrong."""
    rng = random.Random(seed)
    strings = [f"{n:b}"[1:] for n in rng.sample(range(1, 2**12), 400)]
    labels = [string.count("1") % modulus for string in strings]
    rows = sorted(rng.sample(range(400), wrong))
    for row in rows:
        labels[row] = (labels[row] + 1) % modulus
    return strings, labels, rows


@pytest.mark.parametrize(("wrong", "modulus"), [(1, 2), (8, 2), (20, 2), (8, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_the_machine_and_the_wrong_rows_are_found(seed, wrong, modulus):
    strings, labels, rows = mislabelled(seed, wrong, modulus)
    with pytest.warns(structpr.StructprWarning, match=f"(?s){wrong} of 400 .*row {rows[0] + 1}:"):
        learner = StateMerging().fit(strings, labels)
    assert (learner.moore_.n_states, learner.overruled_.tolist()) == (modulus, rows)


@pytest.mark.parametrize("share", [0, 0.01])
def test_no_more_labels_are_overruled_than_is_allowed(share):
    strings, labels, _ = mislabelled(0, 8)
    assert StateMerging(wrong_labels=share).fit(strings, labels).score(strings, labels) == 1


def test_a_string_with_two_labels_gets_the_one_that_fits():
    strings, labels, _ = mislabelled(0, 0)
    with pytest.warns(structpr.StructprWarning, match="row 401"):
        learner = Auto().fit([*strings, strings[0]], [*labels, 1 - labels[0]])
    assert learner.best_.moore_.n_states == 2


def test_a_rare_class_is_not_taken_for_noise():
    strings, _, _ = mislabelled(0, 0)
    labels = [string in strings[:3] for string in strings]
    assert StateMerging().fit(strings, labels).score(strings, labels) == 1


def test_rpni_refuses_the_setting():
    with pytest.raises(structpr.InputError, match="is for edsm"):
        StateMerging("rpni", wrong_labels=0.1).fit(["a", "b"], [0, 1])
