import heapq
import random
from collections import Counter

import pytest

import structpr
from structpr.core.errors import InputError, LimitError
from tests.fuzz.targets import feed, nets


def label(tag, text):
    return f"<{tag}><text>{text}</text></{tag}>"


def pnml(places, transitions, initial, finals=()):
    """A transition is its activity, and the places that it takes from and gives to, as texts."""
    parts = [f'<place id="{p}">{label("initialMarking", initial.count(p))}</place>' for p in places]
    for number, (activity, takes, gives) in enumerate(transitions):
        silent = "" if activity else '<toolspecific tool="ProM" activity="$invisible$"/>'
        parts.append(f'<transition id="t{number}">{label("name", activity or "tau")}{silent}')
        parts.append("</transition>")
        for ends, side in (
            (f'"{{}}" target="t{number}"', takes),
            (f'"t{number}" target="{{}}"', gives),
        ):
            for place, weight in Counter(side).items():
                parts.append(
                    f"<arc source={ends.format(place)}>{label('inscription', weight)}</arc>"
                )
    markings = (
        "".join(f'<place idref="{p}"><text>{each.count(p)}</text></place>' for p in places)
        for each in finals
    )
    ends = "".join(f"<marking>{each}</marking>" for each in markings)
    page = f"<page>{''.join(parts)}</page>"
    return f"<pnml><net>{page}<finalmarkings>{ends}</finalmarkings></net></pnml>"


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "net.pnml").write_text(text, "utf-8")
        return structpr.load(tmp_path / "net.pnml")

    return loaded


def firings(transitions, marking):
    for activity, takes, gives in transitions:
        if Counter(takes) <= Counter(marking):
            after = Counter(marking) - Counter(takes) + Counter(gives)
            yield activity, "".join(sorted(after.elements()))


def reachable(transitions, initial):
    """None once there are more tokens than any of the small bounded nets comes to hold."""
    seen = {initial}
    waiting = [initial]
    while waiting:
        for _, after in firings(transitions, waiting.pop()):
            if len(after) > 40:
                return None
            if after not in seen:
                seen.add(after)
                waiting.append(after)
    return seen


def token_game(transitions, initial, finals, trace):
    heap = [(0, 0, initial)]
    seen = set()
    while True:
        cost, done, marking = heapq.heappop(heap)
        if done == len(trace) and marking in finals:
            return cost
        if (done, marking) in seen:
            continue
        seen.add((done, marking))
        if done < len(trace):
            heapq.heappush(heap, (cost + 1, done + 1, marking))
        for activity, after in firings(transitions, marking):
            heapq.heappush(heap, (cost + 1 if activity else cost, done, after))
            if activity and trace[done : done + 1] == [activity]:
                heapq.heappush(heap, (cost, done + 1, after))


def test_random_nets_agree_with_the_token_game(load):
    rng = random.Random(0)
    outcomes = Counter()

    def tokens(least, most):
        return "".join(sorted(rng.choices("pqrs", k=rng.randint(least, most))))

    for _ in range(150):
        activities = rng.choices(["a", "b", "c d", None], k=rng.randint(2, 6))
        transitions = [(each, tokens(1, 2), tokens(0, 2)) for each in activities]
        initial = tokens(2, 4)
        markings = reachable(transitions, initial)
        finals = [tokens(1, 2), rng.choice([*sorted(markings or ()), "p"])]
        text = pnml("pqrs", transitions, initial, finals)
        if markings is None or not markings.intersection(finals):
            outcome = "is unbounded" if markings is None else "end cannot be reached"
            with pytest.raises(InputError, match=outcome):
                load(text)
        else:
            outcome = "aligned"
            traces = [rng.choices(["a", "b", "c d", "x"], k=length) for length in range(6)]
            expected = [token_game(transitions, initial, finals, each) for each in traces]
            assert [case.cost for case in load(text).conformance(traces)] == expected, text
        outcomes[outcome] += 1
    assert len(outcomes) == 3


FORK = [("open", "i", "pq"), ("pay", "p", "r"), ("pack", "q", "s"), (None, "rs", "o")]
NET = pnml("ipqrso", FORK, "i")


@pytest.mark.parametrize(
    "text",
    [
        NET,
        pnml("ipqrso", FORK, "i", [""]),
        NET.replace("<pnml>", '<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml">'),
        NET.replace("<page>", "").replace("</page>", ""),
        NET.replace('target="o"', 'target="x"').replace(
            "<page>",
            '<page><page><referencePlace id="x" ref="y"/></page><referencePlace id="y" ref="o"/>',
        ),
        NET.replace(label("name", "pay"), "").replace("t1", "pay"),
        NET.replace("tau", "").replace("$invisible$", ""),
        pnml("ipqrsoz", FORK, "i").replace('id="o">', 'id="o">' + label("finalMarking", 1)),
    ],
)
def test_forms_of_one_net(load, text):
    model = load(text)
    assert list(model["net"].generate()) == ["open pack pay", "open pay pack"]
    assert structpr.loads(model.dumps())["net"].distance("open pay ship") == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pnml("ipo", [("a", "i", "ip"), ("b", "i", "o")], "i", ["o"]), 'unbounded: the place "p"'),
        (pnml("ipqrso", FORK[:3], "i", ["o"]), r'cannot be reached.*\(1 in "i"\).*\(1 in "o"\)'),
        (pnml("ipqrso", FORK, ""), "from a marking without tokens"),
        (pnml("ipqrsoz", FORK, "i"), "no final marking, and 2 places"),
        (pnml("iipqrso", FORK, "i"), "an id of its own"),
        (pnml("ipqrs", FORK, "i"), "target 'o', which is no place"),
        (NET.replace('target="t0"', 'target="p"'), "joins two places"),
        (NET.replace("<inscription><text>1", "<inscription><text>0"), "weight 0"),
        (NET.replace("<inscription><text>1", "<inscription><text>1.5"), "whole number"),
        (NET.replace("</arc>", label("arctype", "inhibitor") + "</arc>"), "only normal arcs"),
        (NET.replace("</arc>", "<arctype>reset</arctype></arc>"), "kind 'reset'"),
        (NET.replace("</place>", label("capacity", 1) + "</place>"), "has a capacity"),
        (NET.replace("<page>", '<page><referencePlace id="x" ref="t0"/>'), "to a transition"),
        (NET.replace("inscription", "hlinscription"), "high-level"),
        (NET.replace('id="t1"', 'id="t1" guard="x==1"'), "guard on data"),
        (NET.replace("<page>", '<page><referencePlace id="x" ref="x"/>'), "refers to itself"),
        (NET.replace("<net>", "<net/><net>"), "one <net>"),
        ("<!DOCTYPE pnml>" + NET, "DOCTYPE"),
        (NET[:-3], "not XML"),
    ],
    ids=lambda value: value[-25:],
)
def test_faults(load, text, message):
    with pytest.raises(InputError, match=f"net.pnml: .*{message}"):
        load(text)


@pytest.mark.parametrize("name", ["states", "arcs", "expansion"])
def test_markings_are_explored_within_the_limits(load, name):
    with structpr.limits(**{name: 4}), pytest.raises(LimitError, match=f"markings.*{name}=4"):
        load(pnml("ipqrso", FORK, "ii", ["oo"]))


def test_the_fuzzer_starts_from_a_valid_net():
    assert feed("pnml", nets()[0].encode())
