"""Where the labels of arcs lie, and what they say."""

import random
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import structpr
from structpr.draw.automata import Options, machine_diagram
from structpr.draw.diagram import Diagram, Edge, Node, text_size
from structpr.draw.edge_routing import points_on
from structpr.draw.layout import laid_out

GRAMMARS = Path(__file__).parents[2] / "grammars"


def collisions(diagram):
    """Each label that touches a line, a state or another label, by testing every pair."""
    labels = [
        (edge.lines, edge.label_at, (text_size(edge.lines) - 3j) / 2)
        for edge in diagram.edges
        if edge.lines
    ]
    points = [point for edge in diagram.edges for point in points_on(edge.curve, 1)]
    points += [(edge.curve[-1] + edge.tip) / 2 for edge in diagram.edges if edge.tip]
    for node in diagram.nodes:
        if node.shape == "round":
            turns = np.linspace(0, 2 * np.pi, 100)
            rim = node.size.real * np.cos(turns) + 1j * node.size.imag * np.sin(turns)
            points += [node.at, *(node.at + rim / 2)]
    points = np.array(points)

    def within(away, half):
        return (abs(away.real) < half.real) & (abs(away.imag) < half.imag)

    found = [lines for lines, at, half in labels if within(points - at, half).any()]
    pairs = combinations(labels, 2)
    return found + [a + b for (a, p, x), (b, q, y) in pairs if within(p - q, x + y)]


def machines(name):
    model = structpr.load(GRAMMARS / f"{name}.spr")
    first = model[model.classes[0]]
    return [model.moore(), first.correcting_automaton(), first.pushdown()]


@pytest.mark.parametrize("direction", ["LR", "TB"])
@pytest.mark.parametrize("name", ["remainders", "beats", "orders", "tokens"])
def test_no_label_of_a_shipped_machine_touches_anything(name, direction):
    for machine in machines(name):
        assert collisions(laid_out(machine_diagram(machine, Options(direction)))) == []


def random_machine(seed, size):
    rng = random.Random(seed)
    words = ["receive payment", "ship", "x", "cancel order"]
    arcs = (f'p{a} -> p{rng.randrange(size)}: "{word}"' for a in range(size) for word in words)
    block = f"automaton {{ start p0; final p0; {'; '.join(arcs)} }}"
    return structpr.loads(f"symbols words; class x = {block}")["x"].automaton()


@pytest.mark.parametrize("seed", range(12))
def test_labels_of_a_crowded_machine_are_free_and_stay_by_their_arcs(seed):
    diagram = laid_out(machine_diagram(random_machine(seed, 3 + seed), Options()))
    assert collisions(diagram) == []
    for edge in (each for each in diagram.edges if each.lines):
        away = np.array(list(points_on(edge.curve, 1))) - edge.label_at
        half = text_size(edge.lines) / 2
        assert np.maximum(abs(away.real) - half.real, abs(away.imag) - half.imag).min() < 16


def test_labels_between_given_positions_are_free():
    positions = {f"p{n}": (100 * (n % 2), 100 * (n // 2)) for n in range(4)}
    assert collisions(machine_diagram(random_machine(1, 4), Options(positions=positions))) == []


def test_a_dot_is_always_quoted_and_a_dash_when_it_is_alone():
    machine = structpr.loads('S -> [.a] "-" [+-]')["main"].automaton()
    drawn = [line for edge in machine_diagram(machine, Options()).edges for line in edge.lines]
    assert sorted(drawn) == ['"-"', '".", a', "+, -"]


@pytest.mark.parametrize("shape", ["round", "box", "text"])
def test_a_node_without_a_size_may_have_a_loop(shape):
    diagram = laid_out(Diagram([Node("a", ["a"], shape)], [Edge("a", "a", ["again"])]))
    (node,), (loop,) = diagram.nodes, diagram.edges
    assert 0 < abs(loop.tip - node.at) < abs(loop.label_at - node.at)
