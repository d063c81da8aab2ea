"""Each method against a slow, obvious version of itself."""

import math
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import structpr
from structpr.learn import (
    ECGI,
    Alergia,
    EditCosts,
    KTestable,
    LeftToRight,
    NearestEtalons,
    StateMerging,
)
from structpr.learn.profiles import _Strings

TEXT = st.text("ab", max_size=6)
SHORT = ["".join(each) for n in range(8) for each in product("ab", repeat=n)]


def slow_merging(labelled, method):
    """Blocks of prefixes, merged until deterministic. Gives the class of any string."""
    prefixes = sorted(
        {s[:n] for s in labelled for n in range(len(s) + 1)}, key=lambda s: (len(s), s)
    )

    def arcs(block):
        return {(block[p[:-1]], p[-1]): block[p] for p in prefixes[1:]}

    def merged(block, red, blue):
        pending = [(red, blue)]
        while pending:
            kept, lost = pending[0]
            kept, lost = (lost, kept) if lost in reds else (kept, lost)
            before = {p: kept if b == lost else b for p, b in block.items()}
            targets = arcs(block := before)
            steps = ((targets[block[p[:-1]], p[-1]], block[p]) for p in prefixes[1:])
            pending = [sorted(pair, key=nearer.get) for pair in steps if pair[0] != pair[1]]
        pairs = {(block[s], label) for s, label in labelled.items()}
        return block if len(pairs) == len(dict(pairs)) else None

    def distances(block):
        found, targets = {"": 0}, arcs(block)
        for state in (order := [""]):
            for target in (targets.get((state, x)) for x in "ab"):
                if target is not None and target not in found:
                    found[target] = found[state] + 1
                    order.append(target)
        return found

    block, reds = {p: p for p in prefixes}, [""]
    while blues := sorted(
        {t for (s, _), t in arcs(block).items() if s in reds} - {*reds}, key=prefixes.index
    ):
        # A state outside the folded tree keeps its name.
        options = []
        for blue in blues if method == "edsm" else blues[:1]:
            inside, targets = [blue], arcs(block)
            for state in inside:
                inside += [targets[state, x] for x in "ab" if (state, x) in targets]
            nearer = {b: (b in inside, d) for b, d in distances(block).items()}
            fits = [each for red in reds if (each := merged(block, red, blue))]
            if not fits:
                reds.append(blue)
                break
            options += fits
        else:
            fewest = min(options, key=lambda each: len({each[s] for s in labelled}))
            block = fewest if method == "edsm" else options[0]
    targets, outputs = arcs(block), {block[s]: label for s, label in labelled.items()}

    def classify(string):
        state = ""
        for symbol in string:
            state = targets.get((state, symbol))
        return outputs.get(state)

    return classify


@pytest.mark.parametrize("method", ["rpni", "edsm"])
@given(
    st.dictionaries(TEXT, st.sampled_from("xyz"), max_size=25).filter(
        lambda d: len({*d.values()}) > 1
    )
)
def test_state_merging_keeps_every_label(method, labelled):
    learner = StateMerging(method).fit(list(labelled), list(labelled.values()))
    assert learner.predict(list(labelled)).tolist() == list(labelled.values())
    assert learner.predict(SHORT[:31]).tolist() == list(map(learner.moore_.classify, SHORT[:31]))


@pytest.mark.parametrize("method", ["rpni", "edsm"])
@pytest.mark.parametrize("seed", range(12))
def test_state_merging_agrees_with_merging_blocks(method, seed):
    rng = random.Random(seed)
    labelled = {s: rng.choice("xy") for s in rng.sample(SHORT[:63], 12)} | {"": "x", "a": "y"}
    learner = StateMerging(method).fit(list(labelled), list(labelled.values()))
    assert learner.predict(SHORT).tolist() == list(map(slow_merging(labelled, method), SHORT))


@pytest.mark.parametrize("method", ["rpni", "edsm"])
def test_a_machine_of_several_classes_is_recovered(method):
    labels = [int(s.replace("a", "0").replace("b", "1") or "0", 2) % 5 for s in SHORT]
    learner = StateMerging(method).fit(SHORT, labels)
    assert learner.moore_.n_states == learner.model_.moore().n_states == 5
    assert learner.predict(["b" * 41]).tolist() == [(2**41 - 1) % 5]


def test_noisy_labels_end_at_the_limit():
    labels = np.random.default_rng(0).integers(0, 2, len(SHORT))
    with pytest.raises(structpr.LimitError, match="noisy"):
        StateMerging(max_states=10).fit(SHORT, labels)


@given(st.lists(TEXT, min_size=1, max_size=5), st.integers(1, 4))
def test_k_testable_languages_and_their_frequencies(strings, k):
    def grams(string):
        padded = "^" * (k - 1) + string + "$"
        return [padded[at : at + k] for at in range(len(string) + 1)]

    seen = Counter(gram for string in strings for gram in grams(string))
    totals = Counter(gram[:-1] for gram in seen.elements())
    wanted = [math.prod(seen[g] / (totals[g[:-1]] or 1) for g in grams(s)) for s in SHORT[:63]]
    plain, counted = (KTestable(k, s, 0).fit(strings, [0] * len(strings)) for s in (False, True))
    assert plain.model_.accepts(SHORT[:63])[:, 0].tolist() == [p > 0 for p in wanted]
    assert np.exp(counted.model_.log_probabilities(SHORT[:63])[:, 0]) == pytest.approx(
        wanted, rel=0.03
    )


@pytest.mark.parametrize(
    "learner",
    [
        KTestable(),
        Alergia(),
        ECGI(),
        LeftToRight(),
        LeftToRight(1),
        LeftToRight(3, context=2),
        LeftToRight(1.0, skips=0, loops=0, context=1),
    ],
    ids=repr,
)
def test_smoothed_models_are_distributions_that_allow_every_string(learner):
    model = learner.fit(["abab", "aab", "", "bbb", "bb", "a"], [0, 0, 0, 1, 1, 2]).model_
    assert np.isfinite(model.log_probabilities(SHORT)).all()
    assert [model[name].consistency().mass for name in model] == pytest.approx([1] * 3)


def test_alergia_recovers_a_stochastic_automaton():
    source = structpr.loads('P -> "a" Q @ .6 | "b" P @ .3 | ε; Q -> "a" P @ .1 | "b" Q @ .4 | ε')
    strings = [s for s, _ in zip(source["main"].sample(1), range(4000), strict=False)]
    model = Alergia(0.001, smoothing=0).fit(strings, ["main"] * 4000).model_
    assert len(model["main"].grammar.nonterminals) == 2
    wanted = source.log_probabilities(SHORT[:15])
    assert model.log_probabilities(SHORT[:15]) == pytest.approx(wanted, abs=0.25)


@given(st.lists(st.text("abc", max_size=7), min_size=2, max_size=6))
def test_ecgi_adds_no_more_than_the_cheapest_repair(strings):
    before, after = (
        ECGI(False).fit(part, ["x"] * len(part)).model_ for part in (strings[:-1], strings)
    )
    assert after.accepts(strings).all()
    added = len(after["x"].grammar.nonterminals) - len(before["x"].grammar.nonterminals)
    assert added <= before["x"].distance(strings[-1])


@pytest.mark.parametrize(("size", "length"), [(1, 3), (3, 5), (34, 19)])
def test_the_banded_sums_agree_with_matrices(size, length):
    rng = np.random.default_rng(size)
    table = rng.random((1, 3, 3, size)) * (np.add.outer(range(3), range(size)) < size)
    grams = rng.integers(0, 3, length).astype(np.int32)

    def log_probability(table):
        vector = np.eye(size)[0]
        for gram in grams:
            vector = vector @ sum(np.eye(size, k=m) * table[0, gram, m][:, None] for m in range(3))
        return np.log(vector.sum())

    score, counts = _Strings(grams, np.array([0, length])).sums(
        table, np.arange(1), np.full(1, 2.0)
    )
    assert score[0] == pytest.approx(log_probability(table))
    direction = rng.normal(size=table.shape)
    slope = (log_probability(table * np.exp(1e-6 * direction)) - score[0]) / 1e-6
    assert (counts * direction).sum() == pytest.approx(2 * slope, rel=1e-3)


def test_discriminative_training_mends_what_counting_gets_wrong():
    # Repeats make `a` count five times over, though only the last symbol tells the class.
    strings = ["aaaaax"] * 40 + ["bbbbbx"] * 10 + ["aaaaay"] * 10 + ["bbbbby"] * 40
    labels = [string[-1] for string in strings]
    assert LeftToRight(1, discriminative=0).fit(strings, labels).score(strings, labels) == 0.8
    assert LeftToRight(1, discriminative=30).fit(strings, labels).score(strings, labels) == 1


def test_context_sees_what_positions_alone_cannot():
    strings, labels = ["aa", "bb", "ab", "ba"] * 20, [0, 0, 1, 1] * 20
    fixed = LeftToRight(1.0, skips=0, loops=0, blur=0, context=1).fit(strings, labels)
    assert fixed.predict_proba(strings[:4]).round(1).tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]


def test_learnt_costs_make_the_usual_edits_cheap():
    rng = random.Random(0)
    ideals = ["".join(rng.choices("abcd", k=20)) for _ in range(100)]
    damage = {"a": "aaab", "d": ["d", "d", "d", ""]}
    observed = ["".join(rng.choice(damage.get(x, x)) for x in s) for s in ideals]
    cost = EditCosts().fit_pairs(ideals, observed).costs_.cost
    assert 2 * cost("substitute", "a", "b") < cost("substitute", "b", "a")
    assert 2 * cost("missing", "d") < cost("extra", observed="d")
    cost = EditCosts().fit(ideals + observed, list(range(100)) * 2).costs_.cost
    assert (
        cost("substitute", "a", "b") == cost("substitute", "b", "a") < cost("substitute", "a", "c")
    )


ETALONS = ["aaaa", "aaab", "aabb", "bbbbbb", "bbab", "bb", "abab", "ababab", "ba"]
COSTS = structpr.Costs(missing=1.01, extra={"a": 0.713, ...: 1.37}, substitute=1.1037)


def test_votes_medoids_and_averages_by_hand():
    labels, far = np.repeat([0, 1, 2], 3), structpr.cdist(ETALONS, SHORT, COSTS).T
    means = far.reshape(-1, 3, 3).mean(axis=2)
    average = NearestEtalons(linkage="average", costs=COSTS).fit(ETALONS, labels)
    assert average.classify(SHORT).scores == pytest.approx(means.min(axis=1))
    assert average.model_.explain("aaaa").cost == 0
    voted = NearestEtalons(3, costs=COSTS).fit(ETALONS, labels).classify(SHORT)
    clear = [row for row, own in enumerate(np.sort(far)) if np.diff(own[:4]).min() > 1e-9]
    assert len(clear) > 50
    for row in clear:
        winner = Counter(labels[far[row].argsort()[:3]]).most_common(1)[0][0]
        assert voted[row][:3] == (
            str(winner),
            "ok",
            pytest.approx(far[row][labels == winner].min()),
        )
    central = NearestEtalons(medoids=1).fit(ETALONS, labels).model_
    assert [list(central[name].generate()) for name in central] == [["aaab"], ["bbab"], ["abab"]]


def test_k_is_chosen_to_outvote_wrong_labels():
    strings = ["a" * n for n in range(1, 21)] + ["b" * n for n in range(30, 50)]
    labels = [n % 5 == 2 for n in range(20)] + [True] * 20
    learner = NearestEtalons("auto", max_distance=9).fit(strings, labels)
    assert learner.k_ > 1
    assert learner.predict(["a" * 8, "c" * 25]).tolist() == [False, None]


def test_levels_cost_their_gap():
    model = NearestEtalons(costs="levels", alphabet="abcdefgh").fit(["ab"], ["x"]).model_
    assert model.distances(["db", "ag", "a"]).ravel().tolist() == [3, 5, 6]


def test_costs_that_name_a_word_are_refused_for_text():
    learner = NearestEtalons(costs=structpr.Costs(missing={"ab": 0.5}))
    with pytest.raises(structpr.InputError, match='"ab"'):
        learner.fit(["ab", "ba"], ["x", "y"])
