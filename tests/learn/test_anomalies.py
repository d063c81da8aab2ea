import random

import numpy as np
import pytest

import structpr
from structpr.learn import Normal


def sessions(count, seed):
    """Each file that is opened is read a few times, and closed in the end."""
    rng = random.Random(seed)
    made = []
    for _ in range(count):
        files = rng.randint(1, 4)
        made.append("s" + "o" * files + "r" * rng.randint(1, 5) + "c" * files + "e")
    return made


def chains(count, seed, stay):
    rng = np.random.default_rng(seed)
    codes = (rng.random((count, 60)) > stay).cumsum(axis=1) % 3
    return ["".join("abc"[code] for code in row) for row in codes]


@pytest.fixture(scope="module")
def learner():
    return Normal().fit(sessions(800, 0))


def test_faults_of_order_and_of_number_are_rejected(learner):
    assert learner.classify(sessions(300, 1)).labels.tolist() == ["normal"] * 300
    faulty = ["sooorrcce", "srorce", "sorc", "sor?ce", ""]
    assert learner.predict(faulty).tolist() == [None] * 5
    assert learner.surprise(["soooorce"]) > learner.surprise(["sooorcce"]) > 1
    text = learner.model_.dumps()
    assert text == Normal().fit(sessions(800, 0)).model_.dumps()
    assert structpr.loads(text).classify(faulty).scores.tolist() == list(learner.surprise(faulty))


def test_the_evidence_says_where(learner):
    def findings(string):
        return [(each.what, each.places) for each in learner.model_.evidence(string).findings]

    assert findings("sorrrrrrce") == [
        ('the tally: 6 of "r", not 5', [(at, at + 1) for at in range(2, 8)])
    ]
    assert ('"r" after "rc", where "c" or "e" is usual', [(5, 6)]) in findings("soorcrce")


@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_new_strings_keep_to_the_rate(rate):
    learner = Normal(rate).fit(chains(1000, 0, 0.85))
    alarms = np.mean(learner.surprise(chains(3000, 1, 0.85)) > 1)
    assert rate / 5 < alarms <= rate
    assert learner.false_alarms_ <= rate
    assert np.mean(learner.surprise(chains(100, 2, 0.4)) > 1) > 0.95


def test_few_strings_get_a_warning():
    with pytest.warns(structpr.StructprWarning, match="20 strings are too few to promise 1%"):
        assert Normal().fit(sessions(20, 0)).false_alarms_ == 0
    with pytest.warns(structpr.StructprWarning):
        model = structpr.loads(Normal().fit(["", ""]).model_.dumps())
    assert model.predict(["", "a"]).tolist() == ["normal", None]


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: Normal().fit(["a"]), "at least two"),
        (lambda: Normal().fit([]), "no strings"),
        (lambda: Normal().fit(["a", "b"], ["good", "bad"]), "of one class"),
        (lambda: Normal(0).fit(["a", "b"]), "`false_alarms` must be"),
    ],
)
def test_refusals(work, message):
    with pytest.raises(structpr.InputError, match=message):
        work()
