"""Place/transition nets in PNML (ISO/IEC 15909-2), with the additions of process mining tools."""

import math
import re
from collections import Counter
from xml.etree.ElementTree import Element

from structpr.bodies.automaton_block import AutomatonBlock
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.costs import Costs
from structpr.core.errors import InputError
from structpr.exchange.petri_nets import PetriNet, Tokens, Transition, marking_automaton
from structpr.formats.markup import parse_xml
from structpr.formats.tables import composed, shown

_NODES = ("place", "transition", "referencePlace", "referenceTransition")
_COLOURED = ("hlinitialMarking", "hlinscription", "condition", "declaration")


def read_pnml(data: bytes, name: str) -> Specification:
    """One class of words, whose distance is the cost of an optimal alignment."""
    automaton = marking_automaton(_net(parse_xml(data, namespaces=True)))
    definition = ClassDefinition(name, AutomatonBlock.of(automaton))
    return Specification((definition,), automaton.alphabet, Costs(substitute=math.inf))


def _net(root: Element) -> PetriNet:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    nets = root.findall("net")
    if root.tag != "pnml" or len(nets) != 1:
        raise InputError(f"it must have one <net> inside <pnml>, and it has {len(nets)}")
    objects = _objects(nets[0])
    nodes = _nodes(objects)
    places = [each for each in objects if each.tag == "place"]
    numbers = {place: number for number, place in enumerate(places)}
    takes = {each: Counter[int]() for each in objects if each.tag == "transition"}
    gives = {each: Counter[int]() for each in takes}
    for arc in (each for each in objects if each.tag == "arc"):
        source, target = (_node(nodes, arc, end) for end in ("source", "target"))
        if source.tag == target.tag:
            raise _fault(arc, f"joins two {source.tag}s")
        if source.tag == "place":
            takes[target][numbers[source]] += _weight(arc)
        else:
            gives[source][numbers[target]] += _weight(arc)
    transitions = [Transition(_activity(each), takes[each], gives[each]) for each in takes]
    names = [(each.findtext("name/text") or "").strip() or each.get("id", "") for each in places]
    finals = [
        _listed_marking(marking, nodes, numbers)
        for marking in nets[0].findall("finalmarkings/marking")
    ]
    if labelled := _marking(places, "finalMarking"):
        finals.append(labelled)
    if not any(finals):  # Tools write a marking without tokens where none was chosen.
        sinks = set(numbers.values()).difference(*takes.values())
        if len(sinks) == 1:
            finals = [{sinks.pop(): 1}]
        elif not finals:
            raise InputError(
                f"the net has no final marking, and {len(sinks)} places without an arc out; "
                "its end must be one such place, or be given in <finalmarkings>"
            )
    return PetriNet(names, transitions, _marking(places, "initialMarking"), finals)


def _fault(element: Element, fault: str) -> InputError:
    return InputError(f"the <{element.tag}> on line {element.get('line')} {fault}")


def _objects(net: Element) -> list[Element]:
    """The net, and what stands in it and in its pages at any depth."""
    objects = [net]
    for element in objects:  # The list grows while it is read.
        if element.tag == "page" or element is net:
            objects += element
        if any(child.tag in _COLOURED for child in element) and element.tag != "toolspecific":
            raise _fault(element, "is of a high-level net; only place/transition nets are read")
        if element.tag == "transition" and element.get("guard", "true").strip() not in ("", "true"):
            raise _fault(element, "has a guard on data; only place/transition nets are read")
    return objects


def _nodes(objects: list[Element]) -> dict[str, Element]:
    """The place or the transition that each id stands for."""
    nodes: dict[str, Element] = {}
    for element in objects:
        if element.tag in _NODES:
            if not element.get("id") or element.get("id") in nodes:
                raise _fault(element, "needs an id of its own")
            nodes[element.attrib["id"]] = element
    for name in nodes:
        chain = {name}
        node = nodes[name]
        while node.tag.startswith("reference"):
            if node.get("ref") in chain:
                raise _fault(node, "refers to itself")
            chain.add(node.get("ref", ""))
            node = _node(nodes, node, "ref")
        nodes.update(dict.fromkeys(chain, node))
    return nodes


def _node(nodes: dict[str, Element], element: Element, attribute: str) -> Element:
    name = element.get(attribute, "")
    if name not in nodes:
        raise _fault(element, f"has the {attribute} {shown(name)}, which is no place or transition")
    return nodes[name]


def _count(label: Element | None, default: int) -> int:
    if label is None:
        return default
    text = label.findtext("text", "").strip()
    if not re.fullmatch(r"\+?[0-9]{1,9}", text):
        raise _fault(label, f"needs a whole number below a billion in <text>, not {shown(text)}")
    return int(text)


def _weight(arc: Element) -> int:
    kinds = [arc.get("type"), arc.findtext("arctype/text"), arc.findtext("type/text")]
    kinds += (each.get("value") for each in arc.findall("type"))
    for kind in filter(None, kinds):
        if kind.strip() != "normal":
            raise _fault(arc, f"is of the kind {shown(kind)}; only normal arcs are read")
    if not (weight := _count(arc.find("inscription"), 1)):
        raise _fault(arc, "has the weight 0")
    return weight


def _activity(transition: Element) -> str | None:
    marks = (each.get("activity") for each in transition.findall("toolspecific"))
    if "$invisible$" in marks or transition.get("invisible") == "true":
        return None
    name = transition.find("name")
    if name is not None and name.find("text") is None and len(name.findall("value")):
        raise _fault(name, "must have the activity in <text>")
    text = transition.attrib["id"] if name is None else name.findtext("text", "")
    return composed([text.strip()])[0] or None


def _marking(places: list[Element], label: str) -> Tokens:
    counts = (_count(place.find(label), 0) for place in places)
    return {number: count for number, count in enumerate(counts) if count}


def _listed_marking(
    marking: Element, nodes: dict[str, Element], numbers: dict[Element, int]
) -> Tokens:
    tokens = Counter[int]()
    for entry in marking.findall("place"):
        place = _node(nodes, entry, "idref")
        if place not in numbers:
            raise _fault(entry, "puts tokens in a transition")
        tokens[numbers[place]] += _count(entry, 0)
    return +tokens
