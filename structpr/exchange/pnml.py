"""Place/transition nets in PNML (ISO/IEC 15909-2), with the additions of process mining tools."""

import re
from collections import Counter
from xml.etree.ElementTree import Element

from structpr.bodies.automaton_block import AutomatonBlock
from structpr.classes.definitions import Specification
from structpr.core.errors import InputError
from structpr.exchange.net_reduction import reduced_tree
from structpr.exchange.petri_nets import PetriNet, Tokens, Transition, marking_automaton
from structpr.exchange.processes import activity_name, element_fault, parse_bare_xml, process_file
from structpr.formats.tables import shown

_NODES = ("place", "transition", "referencePlace", "referenceTransition")
_ONLY = "only place/transition nets are read"
_COLOURED = ("hlinitialMarking", "hlinscription", "condition", "declaration")


def read_pnml(data: bytes, name: str) -> Specification:
    """As rules if the net is built of blocks, and else as the automaton of its markings."""
    net = _net(parse_bare_xml(data))
    return process_file(name, reduced_tree(net) or AutomatonBlock.of(marking_automaton(net)))


def _net(root: Element) -> PetriNet:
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
            raise element_fault(arc, f"joins two {source.tag}s")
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


def _objects(net: Element) -> list[Element]:
    """The net, and what stands in it and in its pages at any depth."""
    objects = [net]
    for element in objects:  # The list grows while it is read.
        if element.tag == "page" or element is net:
            objects += element
        if any(child.tag in _COLOURED for child in element) and element.tag != "toolspecific":
            raise element_fault(element, f"is of a high-level net; {_ONLY}")
        capacity = element.find("capacity") if element.tag == "place" else None
        if capacity is not None and "".join(capacity.itertext()).strip() not in ("", "0"):
            raise element_fault(element, f"has a capacity; {_ONLY}")
        if element.tag == "transition" and element.get("guard", "true").strip() not in ("", "true"):
            raise element_fault(element, f"has a guard on data; {_ONLY}")
    return objects


def _nodes(objects: list[Element]) -> dict[str, Element]:
    """The place or the transition that each id stands for."""
    nodes: dict[str, Element] = {}
    for element in objects:
        if element.tag in _NODES:
            if not element.get("id") or element.get("id") in nodes:
                raise element_fault(element, "needs an id of its own")
            nodes[element.attrib["id"]] = element
    for name in nodes:
        chain = {name}
        node = nodes[name]
        while node.tag.startswith("reference"):
            if node.get("ref") in chain:
                raise element_fault(node, "refers to itself")
            chain.add(node.get("ref", ""))
            node = _node(nodes, node, "ref")
        if not nodes[name].tag.lower().endswith(node.tag):
            raise element_fault(nodes[name], f"refers to a {node.tag}")
        nodes.update(dict.fromkeys(chain, node))
    return nodes


def _node(nodes: dict[str, Element], element: Element, attribute: str) -> Element:
    name = element.get(attribute, "")
    if name not in nodes:
        raise element_fault(
            element, f"has the {attribute} {shown(name)}, which is no place or transition"
        )
    return nodes[name]


def _count(label: Element | None, default: int) -> int:
    if label is None:
        return default
    text = label.findtext("text", "").strip()
    if not re.fullmatch(r"\+?[0-9]{1,9}", text):
        raise element_fault(
            label, f"needs a whole number below a billion in <text>, not {shown(text)}"
        )
    return int(text)


def _weight(arc: Element) -> int:
    kinds = [arc.get("type")]
    for label in (*arc.findall("arctype"), *arc.findall("type")):
        kinds += label.get("value"), label.findtext("text"), (label.text or "").strip()
    for kind in filter(None, kinds):
        if kind.strip() != "normal":
            raise element_fault(arc, f"is of the kind {shown(kind)}; only normal arcs are read")
    if not (weight := _count(arc.find("inscription"), 1)):
        raise element_fault(arc, "has the weight 0")
    return weight


def _activity(transition: Element) -> str | None:
    marks = (each.get("activity") for each in transition.findall("toolspecific"))
    if "$invisible$" in marks or transition.get("invisible") == "true":
        return None
    name = transition.find("name")
    if name is not None and name.find("text") is None and len(name.findall("value")):
        raise element_fault(name, "must have the activity in <text>")
    text = transition.attrib["id"] if name is None else name.findtext("text", "")
    return activity_name(text) or None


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
            raise element_fault(entry, "puts tokens in a transition")
        tokens[numbers[place]] += _count(entry, 0)
    return +tokens
