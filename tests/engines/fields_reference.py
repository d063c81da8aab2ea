"""Fields by brute force: every alignment, in the order in which a backtracking matcher tries them.

An item is ("set", symbols), ("row", items), ("any", items), ("repeat", item, least, most, lazy),
("field", name, item), ("use", part number), or ("again",) for the rule that it stands in.
"""

import math
from typing import NamedTuple

from tests.reference import Prices


class Part(NamedTuple):
    item: tuple
    costs: Prices | None = None
    limit: float | None = None


class Occurrence(NamedTuple):
    name: str
    start: int
    end: int
    text: str
    cost: float
    edits: int
    rivals: object  # gives the texts that are as cheap for its stretch


class Path(NamedTuple):
    position: int = 0
    cost: float = 0
    gaps: int = 0
    inside: int = 0  # the extra symbols, each counted once for every field around it
    edits: int = 0
    steps: int = 0
    text: str = ""
    found: tuple = ()


class Around(NamedTuple):
    part: int
    prices: Prices
    fields: frozenset = frozenset()
    depth: int = 0


def written(item):
    match item:
        case ("set", symbols):
            return f"[{symbols}]"
        case ("row", items):
            return f"({' '.join(map(written, items)) or 'ε'})"
        case ("any", items):
            return f"({' | '.join(map(written, items))})"
        case ("repeat", inner, least, most, lazy):
            return f"({written(inner)}{{{least},{most or ''}}}{'?' if lazy else ''})"
        case ("field", name, inner):
            return f"({name}:{written(inner)})"
        case ("use", number):
            return f"p{number}"
    return "S"


def grammar_text(parts):
    """The last part is the class."""
    blocks = ["decide nearest"]
    for number, (item, costs, limit) in enumerate(parts):
        lines = [f"S -> {written(item)}"]
        if costs:
            lines.append(f"costs {costs}")
        if limit is not None:
            lines.append(f"max-distance {limit}")
        keyword = "class" if number == len(parts) - 1 else "part"
        blocks.append(f"{keyword} p{number} {{ {'; '.join(lines)} }}")
    return "\n".join(blocks)


class Matcher:
    """With `every_text`, a symbol that a set matches may also be a substitute for another."""

    def __init__(self, parts, string, bound, every_text=False):
        self.every_text = every_text
        self.parts = parts
        self.string = string
        self.bound = bound

    def whole(self):
        around = Around(len(self.parts) - 1, self.parts[-1].costs or Prices())
        ends = self.then_extras(self.parts[-1].item, around, Path())
        return [path for path in ends if path.position == len(self.string)]

    def edited(self, path, price, reads, ideal, inside=0):
        if path.cost + price <= self.bound:
            yield path._replace(
                position=path.position + reads,
                cost=path.cost + price,
                gaps=path.gaps + (not (reads and ideal)),
                inside=path.inside + inside,
                edits=path.edits + 1,
                steps=path.steps + 1,
                text=path.text + ideal,
            )

    def extras(self, around, path):
        """No extra symbol first, then one, and so on."""
        yield path
        for symbol in self.string[path.position : path.position + 1]:
            price = around.prices("extra", symbol)
            for longer in self.edited(path, price, 1, "", len(around.fields)):
                yield from self.extras(around, longer)

    def then_extras(self, item, around, path):
        for end in self.paths(item, around, path):
            yield from self.extras(around, end)

    def paths(self, item, around, path):
        match item:
            case ("set", symbols):
                for before in self.extras(around, path):
                    yield from self.terminal(symbols, around.prices, before)
            case ("row", ()):
                yield path
            case ("row", (first, *rest)):
                for middle in self.paths(first, around, path):
                    yield from self.paths(("row", tuple(rest)), around, middle)
            case ("any", items):
                for each in items:
                    yield from self.paths(each, around, path)
            case ("repeat", inner, least, most, lazy):
                for middle in self.paths(("row", (inner,) * least), around, path):
                    spare = math.inf if most is None else most - least
                    yield from self.optional(inner, spare, lazy, around, middle)
            case ("field", name, ("use", number)):
                yield from self.part(name, number, around, path)
            case ("field", name, inner):
                yield from self.enclosed(name, inner, around, around, math.inf, path)
            case ("use", number):
                yield from self.part(f"p{number}", number, around, path)
            case ("again",) if around.depth < len(self.string) + 2 * self.bound:
                deeper = around._replace(depth=around.depth + 1)
                yield from self.paths(self.parts[around.part].item, deeper, path)

    def terminal(self, symbols, prices, path):
        for seen in self.string[path.position : path.position + 1]:
            if seen in symbols:
                text = path.text + seen
                yield path._replace(position=path.position + 1, steps=path.steps + 1, text=text)
            for ideal in (
                symbols.replace(seen, "") if self.every_text or seen not in symbols else ()
            ):
                yield from self.edited(path, prices("substitute", ideal, seen), 1, ideal)
        for ideal in symbols:
            yield from self.edited(path, prices("missing", ideal), 0, ideal)

    def optional(self, item, spare, lazy, around, path):
        if lazy or not spare:
            yield path
        for end in self.paths(item, around, path) if spare else ():
            if end.steps == path.steps:
                yield end
            else:
                yield from self.optional(item, spare - 1, lazy, around, end)
        if spare and not lazy:
            yield path

    def part(self, name, number, around, path):
        item, own, limit = self.parts[number]
        prices = around.prices
        if own:
            prices = Prices(own.defaults.values(), prices.named | own.named)
        inner = Around(number, prices, around.fields)
        return self.enclosed(name, item, around, inner, math.inf if limit is None else limit, path)

    def enclosed(self, name, item, outer, inner, limit, path):
        inner = inner._replace(fields=inner.fields | {name})
        for first in self.extras(outer, path):
            for last in self.then_extras(item, inner, first._replace(found=())):
                cost = last.cost - first.cost
                if cost <= limit:
                    stretch = self.string[first.position : last.position]
                    own = Occurrence(
                        name,
                        first.position,
                        last.position,
                        last.text[len(first.text) :],
                        cost,
                        last.edits - first.edits,
                        Matcher(self.parts, stretch, cost).texts_of(item, inner),
                    )
                    yield last._replace(found=(*first.found, own, *last.found))

    def texts_of(self, item, around):
        def texts():
            ends = self.then_extras(item, around, Path())
            return {path.text for path in ends if path.position == len(self.string)}

        return texts


def fields(parts, string, bound):
    """The distance; for each field its (value, start, end, cost)s; and the cheapest strings."""
    paths = Matcher(parts, string, bound).whole()
    if not paths:
        return math.inf, {}, set()
    best = min(paths, key=lambda path: (path.cost, path.gaps, path.inside))
    cheapest = [path for path in paths if path.cost == best.cost]
    found = {}
    for each in best.found:
        others = {
            tuple(other.text for other in path.found if other.name == each.name)
            for path in cheapest
            if path.gaps == best.gaps
        }
        ambiguous = len(each.rivals()) > 1 or (each.edits and len(others) > 1)
        value = None if ambiguous else each.text
        found.setdefault(each.name, []).append((value, each.start, each.end, each.cost))
    return best.cost, found, {path.text for path in cheapest}
