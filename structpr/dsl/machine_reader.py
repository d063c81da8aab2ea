"""Pushdown, Turing, Mealy and Moore machines, from their syntax trees."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from lark import Token

from structpr.automata.mealy import MealyMachine, OutputMove
from structpr.automata.pushdown import Move, PushdownAutomaton
from structpr.automata.turing import (
    LEFT_END,
    RIGHT_END,
    SHIFTS,
    Action,
    TapeMove,
    TuringMachine,
    barred_marks,
    tape_alphabet,
)
from structpr.bodies.mealy_block import MealyBlock
from structpr.bodies.moore_block import MooreBlock
from structpr.bodies.pushdown_block import USUAL_BOTTOM, PushdownBlock
from structpr.bodies.turing_block import SIGNS, TuringBlock
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet, quote
from structpr.dsl.rule_reader import read_arcs
from structpr.dsl.settings import Statements
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.grammar.rules import claim_name

_SIGNED = {sign: symbol for symbol, sign in SIGNS.items()}


class _Block(Statements):
    """The statements of one machine."""

    def __init__(self, reader: Reader, node: Node) -> None:
        super().__init__(reader, subtrees(node))
        self.node = node
        require_plain_strings(reader, node)
        for weight in node.find_data("weight"):
            reader.fault("misplaced", "only an `automaton` has weights", weight)

    def start(self) -> str:
        if node := self.one("start"):
            return self.reader.text(tokens(node)[0])
        if "start" not in self.reader.lost:
            mend = "add `start q0`, or whichever it is"
            self.reader.fault("undefined", "the machine has no start state", self.node, mend)
        return "q0"

    def finals(self) -> frozenset[str]:
        return frozenset(self.reader.text(x) for node in self.all("final") for x in tokens(node))

    def ends(self, move: Node) -> tuple[str, str]:
        source, _, target, *_ = tokens(move)
        return self.reader.text(source), self.reader.text(target)


def require_plain_strings(reader: Reader, node: Node) -> None:
    if reader.dialect.objects != "strings" or reader.attributes:
        objects = "strings with attributes" if reader.attributes else reader.dialect.objects
        reader.fault("misplaced", f"a file of {objects} has no such classes", node)


def _reads(reader: Reader, token: Token) -> tuple[SymbolSet, ...]:
    row = tuple(reader.row(token))
    if not all(row):
        reader.fault("empty", "this set holds no symbol, so the move is never made", token)
    return row


def _stack(reader: Reader, node: Node) -> tuple[str, ...]:
    """Each name or string is one symbol."""
    plain = replace(reader, alphabet=tape_alphabet(reader.alphabet))
    return tuple(filter(None, (reader.text(x) for x in tokens(node) if not plain.is_empty(x))))


def _pushdown(reader: Reader, node: Node) -> Body:
    block = _Block(reader, node)
    start = block.start()
    finals = block.finals()
    written = block.all("stack-move")
    taken = {start, *finals}.union(*map(block.ends, written))
    moves: list[Move] = []
    inner: list[str] = []
    for move in written:
        source, target = block.ends(move)
        reads: list[SymbolSet | None] = [*_reads(reader, tokens(move)[3])] or [None]
        pop, push = (_stack(reader, side) for side in subtrees(move))
        check_limit("expansion", len(moves) + len(reads), f"{reader.span(node)}: the automaton")
        middle = [claim_name(f"s{len(taken)}", taken) for _ in reads[1:]]
        inner += middle
        for (before, after), read in zip(pairwise([source, *middle, target]), reads, strict=True):
            moves.append(Move(before, read, pop, after, push))
            pop = push = ()
    bottom = USUAL_BOTTOM
    if given := block.one("bottom"):
        if symbols := _stack(reader, given):
            bottom = symbols[0]
        else:
            reader.fault("terminal", "the stack starts with one symbol", given)
    machine = PushdownAutomaton(
        tuple(moves), start, finals, bottom, reader.alphabet, not finals, tuple(inner)
    )
    return PushdownBlock(machine)


def _mealy(reader: Reader, node: Node) -> Body:
    block = _Block(reader, node)
    moves = []
    for move in block.all("output-move"):
        source, target = block.ends(move)
        *_, label, said = tokens(move)
        reads = _reads(reader, label)
        if not reads:
            reader.fault("terminal", "each move of a Mealy machine reads something", label)
        output = "" if reader.is_empty(said) else reader.text(said)
        moves.append(OutputMove(source, reads, output, target))
    return MealyBlock(MealyMachine(tuple(moves), block.start(), block.finals(), reader.alphabet))


def _cell(tape: Reader, token: Token) -> SymbolSet:
    """On a tape a bare name is a symbol too."""
    if token.type not in ("NAME", "TAPE_SIGN"):
        _reads(tape, token)
        return tape.one_of(token)
    text = tape.text(token)
    if tape.is_empty(token):
        tape.fault("terminal", "a cell always holds a symbol", token, "the blank is `_`")
    elif len(text) > 1 and not tape.alphabet.words:
        mend = f"write [{text}] for any one of them; the blank is `_`"
        tape.fault("terminal", f"`{text}` is not one symbol", token, mend)
    return SymbolSet.of(tape.alphabet.canonical(_SIGNED.get(text, text)))


def _action(tape: Reader, node: Node, bounded: bool) -> Action:
    *cells, direction = tokens(node)
    read = _cell(tape, cells[0])
    write = None
    if len(cells) > 1:
        written = _cell(tape, cells[-1])
        if written.size == 1:
            write = written.example()
        elif written:
            mend = "leave out `->` and what follows, and the cell stays as it is"
            tape.fault("terminal", "a move writes one symbol", cells[-1], mend)
    if direction not in SHIFTS:
        tape.fault("choice", f"a head moves L, R or S (stays); not `{direction}`", direction)
    action = Action(read, write, SHIFTS.get(direction, 0))
    if bounded:
        return _within_marks(tape, node, action)
    for cell in cells:
        if cell in ("<", ">"):
            mend = f'write "{cell}" for the symbol, or say `linear-bounded`'
            tape.fault("misplaced", "a Turing machine has no end marks", cell, mend)
    return action


def _within_marks(tape: Reader, node: Node, action: Action) -> Action:
    """The action without the end marks that it would pass or overwrite."""
    if action.write in (LEFT_END, RIGHT_END) and action.read != SymbolSet.of(action.write):
        tape.fault("terminal", "no move can write another end mark", node)
    read = action.read - barred_marks(action)
    if action.read and not read:
        tape.fault("terminal", "no move can pass an end mark, or write over it", node)
    return action._replace(read=read)


def _tape_moves(block: _Block, bounded: bool) -> Iterator[TapeMove]:
    reader = block.reader
    tape = replace(reader, alphabet=tape_alphabet(reader.alphabet))
    written = block.all("tape-move")
    for move in written:
        actions = tuple(_action(tape, each, bounded) for each in subtrees(move))
        n_tapes = 1 if bounded else len(subtrees(written[0]))
        if len(actions) == n_tapes:
            source, target = block.ends(move)
            yield TapeMove(source, actions, target)
        elif bounded:
            reader.fault("tapes", "a linear bounded automaton has one tape", move)
        else:
            message = f"this move is for {len(actions)} of the tapes, but the first for {n_tapes}"
            reader.fault("tapes", message, move, "`., S` leaves a tape alone")


def _turing(reader: Reader, node: Node) -> Body:
    block = _Block(reader, node)
    bounded = node.data == "linear_bounded"
    moves = tuple(_tape_moves(block, bounded))
    inputs = None
    if given := block.one("input"):
        inputs = SymbolSet.union(each for token in tokens(given) for each in reader.row(token))
    machine = TuringMachine(moves, block.start(), block.finals(), reader.alphabet, bounded, inputs)
    return TuringBlock(machine)


# By the names of their rules in spr.lark.
MACHINES: dict[str, Callable[[Reader, Node], Body]] = {
    "pushdown": _pushdown,
    "mealy": _mealy,
    "turing": _turing,
    "linear_bounded": _turing,
}


def read_moore(reader: Reader, node: Node) -> list[ClassDefinition]:
    """A class for each output."""
    block = _Block(reader, node)
    said: dict[str, str] = {}
    outputs: dict[str, list[str]] = {}
    places: dict[str, Token] = {}
    for statement in block.all("output"):
        token, *states = tokens(statement)
        name = reader.text(token)
        if not name.strip():
            reader.fault("name", "a class needs a name", token)
        places.setdefault(name, token)
        own = outputs.setdefault(name, [])
        for each in states:
            state = reader.text(each)
            if state not in said:
                said[state] = name
                own.append(state)
            elif said[state] != name:
                message = f"the state `{state}` has the output {quote(said[state])} already"
                reader.fault("duplicate", message, each)
    if not outputs and "output" not in reader.lost:
        mend = "name a class and its states, as in `output even: q0, q2`"
        reader.fault("empty", "no state of the Moore machine has an output", node, mend)
    arcs = tuple(read_arcs(reader, block.all("arc")))
    listed = tuple((name, tuple(states)) for name, states in outputs.items())
    bodies = MooreBlock(arcs, block.start(), listed, reader.alphabet).bodies()
    return [ClassDefinition(x, body, span=reader.span(places[x])) for x, body in bodies.items()]
