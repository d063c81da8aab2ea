"""Weighted patterns, the marks of classes, and evidence."""

import math
import random

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import structpr
from structpr.learn import (
    Auto,
    KTestable,
    LeftToRight,
    NearestEtalons,
    StateMerging,
    WeightedPatterns,
    marks,
    ridge,
)
from structpr.primitives import ChainCode, Cosines, encoder_of, evidence_of

MOTIFS = {"x": "abcd", "y": "dcba", "z": "cadb"}


def planted(count, seed, at=None, classes="xyz"):
    """Strings of 30 that hold their class's motif, and where it begins."""
    rng = random.Random(seed)
    rows = []
    for turn in range(count):
        label = classes[turn % len(classes)]
        noise = "".join(rng.choices("abcdefgh", k=26))
        start = rng.randrange(27) if at is None else at
        rows.append((noise[:start] + MOTIFS[label] + noise[start:], label, start))
    return zip(*rows, strict=True)


def bursts(count, seed):
    """Two channels of any length; the second has a burst or a bump somewhere."""
    rng = np.random.default_rng(seed)
    rows = []
    for turn in range(count):
        series = rng.normal(0, 0.2, (2, rng.integers(90, 120)))
        start = int(rng.integers(5, 70))
        series[1, start : start + 16] += 2 * np.sin(np.arange(16) * (1.6 if turn % 2 else 0.2))
        rows.append((series, ["bump", "burst"][turn % 2], start))
    return map(list, zip(*rows, strict=True))


@pytest.mark.parametrize("classes", ["xy", "xyz"])
@pytest.mark.parametrize("lines", [40, 10_000])
def test_motifs_are_found_within_the_lines(classes, lines):
    strings, labels, _ = planted(240, 0, classes=classes)
    learner = WeightedPatterns(lines).fit(strings, labels)
    text = learner.model_.dumps()
    assert text.count("\n") < lines
    assert text == WeightedPatterns(lines).fit(strings, labels).model_.dumps()
    strings, labels, _ = planted(150, 1, classes=classes)
    assert learner.score(strings, labels) > 0.93
    posteriors = learner.predict_proba(strings)
    assert 0.8 < posteriors.max(axis=1).mean() < 1
    assert (structpr.loads(text).classify(strings).scores == posteriors.max(axis=1)).all()


@pytest.mark.parametrize("classes", ["xy", "xyz"])
@pytest.mark.parametrize("most_dense", [20, 1500])
def test_the_odds_are_a_multiple_of_the_regression(classes, most_dense, monkeypatch):
    monkeypatch.setattr(ridge, "_MOST_DENSE", most_dense)
    strings, labels, _ = planted(61, 0, classes=classes)
    strings = [string[: 12 + row % 9] for row, string in enumerate(strings)]
    features = np.log1p([[string.count(symbol) for symbol in "abcdefgh"] for string in strings])
    targets = np.array(labels)[:, None] == np.array(list(classes))
    outputs = Ridge(2 * features.var(axis=0).sum()).fit(features, targets).predict(features)
    model = WeightedPatterns(longest=1, penalty=2).fit(strings, labels).model_
    found = np.diff(model.log_probabilities(strings)).ravel()
    assert np.corrcoef(found, np.diff(outputs).ravel())[0, 1] > 0.9999
    assert np.polyfit(np.diff(outputs).ravel(), found, 1)[1] == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(
    ("learner", "labels", "message"),
    [
        (WeightedPatterns(10), "xy", "needs at least 14 lines"),
        (WeightedPatterns(longest=0), "xy", "`longest` must be"),
        (WeightedPatterns(penalty=-1), "xy", "`penalty` must be"),
        (WeightedPatterns(), "xx", "others to set them against"),
    ],
)
def test_refusals(learner, labels, message):
    with pytest.raises(structpr.InputError, match=message):
        learner.fit(["ab", "ba"], list(labels))


def test_auto_takes_weights_only_where_they_are_clearly_best():
    strings, labels, _ = planted(60, 0)
    plain = [MOTIFS[label] * 2 + string[:3] for string, label in zip(strings, labels, strict=True)]
    assert not isinstance(Auto().fit(plain, labels).best_, WeightedPatterns)
    strings, labels, _ = planted(240, 0)
    rivals = Auto().fit(strings, labels)
    assert isinstance(rivals.best_, WeightedPatterns)
    assert len(Auto(weights=False).fit(strings[:20], labels[:20]).trials_) < len(rivals.trials_)


@pytest.fixture(scope="module")
def of_bursts():
    series, labels, _ = bursts(40, 0)
    return Auto([WeightedPatterns(60)], [Cosines()]).fit(series, labels)


def test_a_small_model_of_signals_keeps_only_its_views(of_bursts):
    model = structpr.loads(of_bursts.model_.dumps())
    encoder = encoder_of(model)
    used = {int(word[:-8]) for name in model for (word,) in model[name].body.weights}
    assert {view.number for view in encoder.views_} == used
    series, labels, _ = bursts(40, 1)
    assert model.predict(encoder.transform(series)).tolist() == labels
    assert list(model.classify(encoder.transform(series))) == list(of_bursts.classify(series))


def test_other_learners_refuse_the_words_of_cosines():
    series, labels, _ = bursts(4, 0)
    with pytest.raises(structpr.InputError, match="only weighted patterns"):
        NearestEtalons().fit(Cosines(2).fit_transform(series), labels)


def test_the_evidence_of_a_signal_lies_on_its_burst(of_bursts):
    for series, label, start in zip(*bursts(8, 2), strict=True):
        evidence = evidence_of(of_bursts.model_, series)
        channel, peak = np.unravel_index(evidence.weights.argmax(), series.shape)
        assert (evidence.label, channel) == (label, 1)
        assert start - 4 <= peak < start + 20
        assert "in channel 2" in evidence.findings[0].what


def test_the_findings_of_weights_add_up_to_the_odds():
    strings, labels, _ = planted(90, 0)
    model = WeightedPatterns().fit(strings, labels).model_
    evidence = model.evidence(strings[0], against="z")
    own, _, rival = model.log_probabilities(strings[:1])[0]
    lead = own - rival - model["x"].body.bias + model["z"].body.bias
    assert (evidence.label, evidence.rival) == ("x", "z")
    assert math.fsum(each.weight for each in evidence.findings) == pytest.approx(lead)
    assert evidence.weights.sum() == pytest.approx(lead)


@pytest.mark.parametrize(
    "learner",
    [WeightedPatterns(), KTestable(2), LeftToRight(1.0), NearestEtalons(medoids=2)],
    ids=repr,
)
def test_the_evidence_of_a_string_lies_on_its_motif(learner):
    strings, labels, _ = planted(200, 0, at=10, classes="xy")
    model = learner.fit(strings, labels).model_
    weights = sum(model.evidence(string).weights[0] for string in strings[:10])
    assert 10 <= weights.argmax() < 14


def test_a_hidden_symbol_stands_for_any_even_without_noise():
    rules = 'alphabet "ab"; class x { S -> "aa" @ .9 | "ab" @ .1 }; class y { S -> "a" [ab] @ 1 }'
    weights = structpr.loads(rules).evidence("aa").weights
    assert weights[0] == pytest.approx([0, math.log(0.9 / 0.5)])


def test_the_evidence_of_a_machine_is_what_could_change_its_class():
    strings = [f"{n:b}" for n in range(64)]
    model = StateMerging().fit(strings, [string[-1] for string in strings]).model_
    assert [(each.what, each.places) for each in model.evidence("10110").findings] == [
        ('"0"', [(4, 5)])
    ]
    with pytest.raises(structpr.InputError, match="evidence needs"):
        structpr.loads("class x = /a/; class y = /b/").evidence("a")
    parts = "decide nearest; part p = /a/; class x { S -> p }; class y = /b/"
    with pytest.raises(structpr.InputError, match="is a part"):
        structpr.loads(parts).evidence("a", "p")


def test_an_outline_is_drawn_with_its_evidence():
    def shape(size, cut):
        return np.add.outer(np.arange(size), np.arange(size)) >= cut

    images = [shape(size, cut) for size in range(8, 14) for cut in (0, 5)]
    learner = KTestable(2).fit(ChainCode().fit_transform(images), ["square", "cut"] * 6)
    evidence = evidence_of(learner.model_, shape(15, 5))
    ((start, stop),) = evidence.findings[0].places
    assert evidence.label == "cut"
    x, y = evidence.samples[:, start:stop]
    assert (y - x == 9).all()  # the cut corner
    assert any(edge.bold for edge in evidence.diagram().edges)


def test_marks_are_the_motifs_with_their_shares():
    strings, labels, _ = planted(150, 0)
    found = marks(KTestable().fit(strings, labels).model_, strings, labels)
    for label, motif in MOTIFS.items():
        best = found[label][0]
        others = [motif in x for x, own in zip(strings, labels, strict=True) if own != label]
        assert (best.stretch, best.inside) == (tuple(motif), 1)
        assert best.outside == pytest.approx(np.mean(others))


def test_marks_name_a_position_or_nothing():
    rng = random.Random(0)
    strings = ["".join(rng.choices("ab", k=20)) for _ in range(300)]
    labels = [string[7] for string in strings]
    model = KTestable().fit(strings, labels).model_
    best = marks(model, strings, labels)["b"][0]
    assert best.text(False) == '"b" at 7 in 100% of the class and 0% of the rest'
    rng.shuffle(labels)
    assert marks(model, strings, labels) == {"a": [], "b": []}
