"""Small inputs of the kinds that break other tools."""

import math
import tomllib
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import structpr

CASES = tomllib.loads((Path(__file__).parent / "data" / "cases.toml").read_text("utf-8"))["case"]


def column(method, pairs):
    return method([string for string, _ in pairs])[:, 0].tolist()


def observe(model, key, expected):
    """What the model says to a key of a case, in the form of the expected value."""
    first = model[model.classes[0]]
    match key:
        case "type":
            return first.chomsky_type
        case "classes":
            return model.classes
        case "states":
            return first.automaton().determinize().minimize().n_states
        case "moore_states":
            return model.moore().n_states
        case "accepts" | "rejects":
            accepted = model.accepts(expected)[:, 0]
            return [
                s for s, yes in zip(expected, accepted, strict=True) if yes == (key == "accepts")
            ]
        case "first":
            return list(islice(first.generate(), len(expected)))
        case "decisions":
            results = zip(expected, model.classify([row[0] for row in expected]), strict=True)
            return [[row[0], result.label or "", result.status] for row, result in results]
        case "corrections":
            return [[string, model.explain(string).corrected] for string, _ in expected]
        case "fields":
            fields = model.extract([string for string, _ in expected])
            values = [
                {name: "" if row[name] is None else row[name] for name in names}
                for row, (_, names) in zip(fields.to_dicts(details=True), expected, strict=True)
            ]
        case "ambiguous":
            values = model.extract([string for string, _ in expected])["ambiguous"]
        case "parses":
            counts = (first.count_parses(string) for string, _ in expected)
            values = [str(n) if 2**63 < n < math.inf else n for n in counts]
        case "distances":
            values = column(model.distances, expected)
        case "memberships":
            values = column(model.memberships, expected)
        case "probabilities":
            values = [
                pytest.approx(p, rel=1e-6)
                for p in np.exp(column(model.log_probabilities, expected))
            ]
        case "hits":
            return [
                each
                | {
                    "found": [
                        [h.start, h.end, h.cost, h.strand]
                        for h in model.search(each["text"], max_distance=each["limit"])
                    ]
                }
                for each in expected
            ]
    return [[string, value] for (string, _), value in zip(expected, values, strict=True)]


@pytest.mark.filterwarnings("ignore::structpr.StructprWarning")
@pytest.mark.parametrize("case", CASES, ids=lambda c: c["name"])
def test_case(case):
    if "error" in case:
        with pytest.raises(structpr.GrammarError) as caught:
            structpr.loads(case["grammar"])
        assert [words for words in case["error"] if words not in str(caught.value)] == []
        return
    model = structpr.loads(case["grammar"])
    for each in (model, structpr.loads(model.dumps())):
        for key in case.keys() - {"name", "topic", "grammar"}:
            assert observe(each, key, case[key]) == case[key], key
