"""The figures that `structpr features` prints mean what they say."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from structpr import features as ft
from structpr.features.selection.criteria import CRITERIA


def table(X, y):
    rows = (",".join(map(str, [*row, label])) for row, label in zip(X.tolist(), y, strict=True))
    return {"t.csv": "\n".join(["a,b,class", *rows])}


def printed(cli, command, files=None):
    done = cli("features", *command.split(), "--format", "jsonl", files=files)
    assert done.code == 0, done.err
    return [json.loads(line) for line in done.out.splitlines()]


def test_copies_of_rows_with_random_labels_are_not_learnt(cli):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), rng.choice(["p", "q"], 60)
    files = table(np.tile(X, (5, 1)), np.tile(y, 5))
    (found,) = printed(cli, "evaluate t.csv --method nearest", files)
    assert found["samples"] == 300
    assert 0.3 < found["accuracy"] < 0.7


def test_too_few_distinct_rows_are_named_as_the_cause(cli):
    files = table(np.repeat([[0, 1], [1, 0]], 10, axis=0), ["p"] * 10 + ["q"] * 10)
    done = cli("features", "evaluate", "t.csv", files=files)
    assert done.code == 2
    assert "equal rows are held out together" in done.err


def test_two_classes_have_one_area_even_where_posteriors_round_to_one(cli):
    rng = np.random.default_rng(0)
    y = np.repeat(["p", "q"], 100)
    X = rng.normal(size=(200, 2)) + 9 * (y == "q")[:, None]
    assert cli("features", "fit", "t.csv", "-o", "m.json", files=table(X, y)).code == 0
    y[rng.choice(200, 30, replace=False)] = "q"
    posteriors = ft.loads(Path("m.json").read_text()).predict_proba(X)
    area = roc_auc_score(y, posteriors[:, 1])
    assert abs(area - roc_auc_score(y == "p", posteriors[:, 0])) > 0.005
    (found,) = printed(cli, "evaluate m.json t.csv", table(X, y))
    assert [each["auc"] for each in found["classes"]] == pytest.approx([area, area])
    (found,) = printed(cli, "evaluate t.csv")
    assert found["classes"][0]["auc"] == pytest.approx(found["classes"][1]["auc"])


def test_each_criterion_says_what_its_value_is(cli):
    y = np.repeat(["p", "q"], [30, 10])
    X = np.random.default_rng(0).normal(size=(40, 2)) + (y == "q")[:, None]
    rows = {
        name: printed(cli, f"select t.csv -n 2 --criterion {name}", table(X, y))[-1]
        for name in CRITERIA
    }
    assert len({row["measure"] for row in rows.values()}) == len(CRITERIA)
    distance = ft.ClassDensities.fit(X, y).distance("bhattacharyya")
    assert rows["bhattacharyya"]["criterion"] == pytest.approx(0.75 * 0.25 * distance)
    assert rows["bhattacharyya"]["measure"].startswith("Bhattacharyya distance times both priors")
