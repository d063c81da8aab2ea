"""Cross-validation of a model's own etalons."""

import pytest

import structpr
from structpr.core.errors import InputError
from structpr.model.cross_validation import cross_validate_etalons


def test_etalons_of_plain_strings_are_decided_by_the_others():
    model = structpr.loads(
        'class a = etalons "aaaa" "aaab" "aaba" "bbbbb"; class b = etalons "bbbb" "bbba" "abbb"'
    )
    result = cross_validate_etalons(model, 7, 0, 10)
    assert result.confusion.tolist() == [[3, 1, 0], [1, 2, 0]]
    assert {mistake.id for mistake in result.worst} == {"a #4", "b #1"}


def test_etalons_that_the_model_reads_alike_are_held_out_together():
    model = structpr.loads('ignore-case; class a = etalons "xy" "XY"; class b = etalons "pq" "pr"')
    result = cross_validate_etalons(model, 4, 0, 10)
    assert {mistake.id for mistake in result.worst} == {"a #1", "a #2"}


def test_a_class_of_rules_has_no_etalons_to_hold_out():
    model = structpr.loads('class a = etalons "a" "aa"; class b = /b+/')
    with pytest.raises(InputError, match="only etalons"):
        cross_validate_etalons(model, 2, 0, 10)
