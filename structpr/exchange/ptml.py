"""Process trees in PTML, the format of ProM that pm4py also reads and writes."""

import uuid
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from xml.etree.ElementTree import Element

from structpr.classes.definitions import Specification
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.exchange.processes import activity_name, element_fault, parse_bare_xml, process_file
from structpr.formats.markup import xml_text
from structpr.formats.tables import shown
from structpr.grammar import process_trees as trees
from structpr.grammar.process_trees import SILENT, ProcessTree

_TASKS = ("manualTask", "automaticTask")
_TAGS = {"activity": "manualTask", "silent": "automaticTask", "loop": "xorLoop"}


def read_ptml(data: bytes, name: str) -> Specification:
    root = parse_bare_xml(data)
    found = root.findall("processTree")
    if root.tag != "ptml" or len(found) != 1:
        raise InputError(f"it must have one <processTree> inside <ptml>, and it has {len(found)}")
    return process_file(name, _tree(found[0]))


def _tree(whole: Element) -> ProcessTree:
    nodes: dict[str, Element] = {}
    for element in whole:
        if element.tag != "parentsNode" and (key := element.get("id")):
            if key in nodes:
                raise element_fault(element, "needs an id of its own")
            nodes[key] = element

    def node(element: Element, attribute: str) -> Element:
        key = element.get(attribute, "")
        if key not in nodes:
            raise element_fault(element, f"has the {attribute} {shown(key)}, which is no node")
        return nodes[key]

    root = node(whole, "root")
    children: dict[Element, list[Element]] = {root: []}
    for edge in whole.findall("parentsNode"):
        children.setdefault(node(edge, "sourceId"), []).append(node(edge, "targetId"))
    below = {child for each in children.values() for child in each}
    for element in nodes.values():
        is_node = element in children or element.tag in _TASKS
        if is_node and element is not root and element not in below:
            raise element_fault(element, "is not the root, and no <parentsNode> leads to it")
    made: dict[Element, ProcessTree] = {}
    try:
        for element in TopologicalSorter(children).static_order():
            made[element] = _node(element, [made[each] for each in children.get(element, ())])
    except CycleError as error:
        raise element_fault(error.args[1][0], "lies within itself") from None
    return made[root]


def _node(element: Element, children: list[ProcessTree]) -> ProcessTree:
    tag = element.tag
    if tag in _TASKS and children:
        raise element_fault(element, "is a task, and cannot have children")
    if tag == "automaticTask":
        return SILENT
    if tag == "manualTask":
        if not (name := activity_name(element.get("name", ""))):
            raise element_fault(element, "has no name; a silent step is an <automaticTask>")
        return trees.activity(name)
    if tag == "xorLoop":
        if len(children) not in (2, 3):
            raise element_fault(element, "must have a body, a way back and perhaps a way out")
        return trees.sequence([trees.loop(*children[:2]), *children[2:]])
    joins: dict[str, Callable[[list[ProcessTree]], ProcessTree]] = {
        "sequence": trees.sequence,
        "xor": trees.either,
        "and": trees.together,
        "or": _some_of,
    }
    if tag not in joins:
        raise element_fault(element, "is no task, sequence, xor, and, or, or xorLoop")
    if not children:
        raise element_fault(element, "has no children")
    return joins[tag](children)


def _some_of(children: list[ProcessTree]) -> ProcessTree:
    """One or more, interleaved. Each alternative has another child as the first that is taken."""
    check_limit("expansion", len(children) * sum(each.size for each in children), "an <or>")
    optional = list(map(trees.optional, children))
    if any(each.may_be_empty for each in children):
        return trees.together(optional)
    return trees.either(trees.together([x, *optional[at + 1 :]]) for at, x in enumerate(children))


def write_ptml(tree: ProcessTree, name: str) -> str:
    """With UUIDs for ids and three children in each loop, as ProM and pm4py write it."""

    def key(number: int) -> uuid.UUID:
        return uuid.UUID(int=number, version=4)

    nodes = [tree]
    lines = []
    edges = []
    for number, node in enumerate(nodes):  # The list grows while it is read.
        tag = _TAGS.get(node.operator, node.operator)
        lines.append(f'<{tag} id="{key(number)}" name="{xml_text(node.activity)}"/>')
        for child in (*node.children, SILENT) if node.operator == "loop" else node.children:
            edges.append(f'sourceId="{key(number)}" targetId="{key(len(nodes))}"')
            nodes.append(child)
    lines += (f'<parentsNode id="{key(at)}" {x}/>' for at, x in enumerate(edges, len(nodes)))
    whole = f'id="{key(len(lines))}" name="{xml_text(name)}" root="{key(0)}"'
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<ptml>\n  <processTree {whole}>\n'
        + "".join(f"    {line}\n" for line in lines)
        + "  </processTree>\n</ptml>\n"
    )
