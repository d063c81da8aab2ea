"""The classes `weights` and `usual`, against slow references, and as text."""

import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.core.alphabet import Alphabet
from structpr.core.batch import Batch
from structpr.core.stretches import Edge
from structpr.dsl.formatter import format_text
from structpr.engines.stretches.counting import StretchCounter
from structpr.engines.stretches.surprise import Habits
from structpr.learn.frequent import frequent_stretches

WEIGHTS = """\
class fast = weights {
  bias: -0.5
  "aba": 2
  ^ "b": -1
}

class slow = weights {
  "aa": 1.5
  "b" $: 0.25
}
"""
USUAL = """\
symbols words

class normal = usual {
  max-step: 3
  max-tally: 0.5
  ^ "open": 100
  "open" "read": 100
  "read" "read": 50
  "read" "close": 100
  "close" $: 100
  columns "close" "open" "read"
  tally: 1 1 1
  tally: 1 1 2
}
"""
strings = st.lists(st.text("abc", max_size=9), max_size=6)
patterns = st.builds(
    lambda start, text, end: ("^" if start else "") + text + ("$" if end else ""),
    st.booleans(),
    st.text("abd", max_size=3),
    st.booleans(),
).filter(bool)


def stretch_of(text):
    return tuple(Edge(char) if char in "^$" else char for char in text)


def occurrences(pattern, string):
    return sum(f"^{string}$".startswith(pattern, at) for at in range(len(string) + 2))


@settings(max_examples=100)
@given(strings, st.lists(patterns, unique=True, max_size=8))
def test_counts_are_those_of_overlapping_occurrences(texts, wanted):
    counts = StretchCounter(list(map(stretch_of, wanted)), Alphabet()).counts(Batch.pack(texts))
    assert counts.toarray().tolist() == [[occurrences(p, s) for p in wanted] for s in texts]


@settings(max_examples=60)
@given(strings.filter(bool), st.integers(1, 4))
def test_the_frequent_stretches_are_all_that_occur_twice(texts, longest):
    seen = Counter(
        f"^{text}$"[at : at + length]
        for text in texts
        for length in range(1, longest + 1)
        for at in range(len(text) + 3 - length)
    )
    expected = {stretch_of(each) for each, count in seen.items() if count > 1}
    found = frequent_stretches(Batch.pack(texts).canonical(Alphabet()), longest)
    assert set(found) == expected - {(Edge.START,), (Edge.END,)}


def steps_in(text, length):
    whole = f"^{text}$"
    return [whole[max(0, stop - length) : stop] for stop in range(2, len(whole) + 1)]


def chance(steps, context, item):
    """Witten and Bell's probability, by its recursive definition."""
    shorter = chance(steps, context[1:], item) if context else 1 / (len({s[-1] for s in steps}) + 1)
    following = [step[-1] for step in steps if step[:-1].endswith(context)]
    kinds = len(set(following))
    return (
        (following.count(item) + kinds * shorter) / (len(following) + kinds) if kinds else shorter
    )


@settings(max_examples=60)
@given(st.lists(st.text("ab", min_size=3, max_size=6), min_size=1), strings, st.integers(1, 4))
def test_the_measures_of_surprise(usual, texts, length):
    steps = [step for text in usual for step in steps_in(text, length)]
    tallies = tuple((text.count("a"), text.count("b")) for text in usual)
    habits = Habits(Counter(map(stretch_of, steps)), ("a", "b"), tallies)
    expected = []
    for text in texts:
        own = [-math.log(chance(steps, step[:-1], step[-1])) for step in steps_in(text, length)]
        gap = min(sum(abs(text.count(x) - other.count(x)) for x in "abc") for other in usual)
        expected.append([max(own), np.mean(own), gap])
    found = habits.measures(Batch.pack(texts).canonical(Alphabet()))
    assert found == pytest.approx(np.reshape(expected, (-1, 3)))


def test_weights_decide_as_log_odds():
    model = structpr.loads(WEIGHTS)
    fast = -0.5 + 2 * math.log(3) - math.log(2)
    slow = 0.25 * math.log(2)
    assert model.log_probabilities(["bababab", ""]) == pytest.approx(
        np.array([[fast, slow], [-0.5, 0]])
    )
    result = model.classify(["bababab"])[0]
    assert (result.label, result.score) == ("fast", pytest.approx(1 / (1 + math.exp(slow - fast))))
    assert structpr.loads("min-posterior 0.9\n" + WEIGHTS).explain("bababab").status == "rejected"
    assert structpr.loads("ignore-case\n" + WEIGHTS).predict(["ABABA"]).tolist() == ["fast"]


def test_a_rejected_string_keeps_its_score():
    model = structpr.loads(USUAL)
    texts = ["open read close", "open read read read close", "open close read read pay"]
    results = model.classify(texts)
    assert results.statuses.tolist() == ["ok", "rejected", "rejected"]
    assert results.scores[0] < 1 < results.scores[1] == 2 < results.scores[2]
    assert model.accepts(texts)[:, 0].tolist() == [True, False, False]
    assert model.predict(texts, max_distance=2).tolist() == ["normal", "normal", None]


@pytest.mark.parametrize("text", [WEIGHTS, USUAL])
def test_a_table_is_written_as_it_was_read(text):
    model = structpr.loads(text)
    assert model.dumps() == format_text(text) == pickle.loads(pickle.dumps(model)).dumps() == text
    assert model.check().diagnostics == []


def test_the_new_words_are_still_names():
    model = structpr.loads('class weights { usual -> "a" bias; bias -> "b" }; class usual = /c/')
    assert model.predict(["ab", "c"]).tolist() == ["weights", "usual"]


def test_an_importer_that_ignores_case_adds_up_what_it_reads_alike(tmp_path):
    (tmp_path / "a.spr").write_text('alphabet "aA"; class x = weights { "a": 1; "A": 2 }')
    (tmp_path / "b.spr").write_text('ignore-case; class x = weights { "A": 3 }')
    wider = structpr.load(tmp_path / "b.spr").alphabet
    body = structpr.load(tmp_path / "a.spr")["x"].body
    assert body.under(wider).weights == {("a",): 3}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('weights { "a": 1; "a": 2 }', "listed already"),
        ('weights { "a" }', "a colon and one number"),
        ('weights { "a": 1 2 }', "a colon and one number"),
        ('weights { "a": nan }', "must be a number"),
        ('weights { "a": 1e300 }', "must be a number"),
        ('weights { "": 1 }', "empty string"),
        ('weights { "a" ^: 1 }', r"`\^` can only begin"),
        ("weights { ab: 1 }", 'needs quotes, as in "ab"'),
        ("weights { bais: 1 }", "bias"),
        ("weights { bias: 1; bias: 2 }", "set already"),
        (f'weights {{ "{"a" * 33}": 1 }}', "at most 32"),
        ('weights { "a": 1 } { costs { extra: 2 } }', "no use for `costs`"),
        ('weights { "a": 1 }; class y = /a/', "cannot be compared"),
        ('weights { "N": 1 }; alphabet "ab"', "alphabet"),
        ('weights { "a": 1 }; objects trees', "plain strings"),
        ('usual { "a": 1 }', "needs a limit"),
        ('usual { max-step: 0; "a": 1 }', "must be a number from 1e-15"),
        ("usual { max-step: 1 }", "counts of steps go together"),
        ('usual { max-tally: 1; columns "a" }', "go together"),
        ("usual { max-tally: 1; tally: 1 }", "after the `columns`"),
        ('usual { max-tally: 1; columns "a" "b"; tally: 1 }', "each of 2 columns"),
        ('usual { max-tally: 1; columns "a" "a"; tally: 1 1 }', "distinct"),
    ],
)
def test_faults(body, message):
    with pytest.raises(structpr.GrammarError, match=message):
        structpr.loads(f"class x = {body}")


@pytest.mark.parametrize("text", [WEIGHTS, USUAL])
def test_what_needs_a_grammar_is_refused(text, tmp_path):
    model = structpr.loads(text)
    language = model[model.classes[0]]
    for work in (
        language.automaton,
        lambda: next(language.generate()),
        lambda: model.search("ab"),
        lambda: model.draw(tmp_path / "a.dot"),
        lambda: model.save(tmp_path / "a.jff"),
    ):
        with pytest.raises(structpr.StructprError, match="is given by"):
            work()
