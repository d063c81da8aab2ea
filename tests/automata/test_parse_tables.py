"""FIRST and FOLLOW, the tables of LL and LR parsers, and the LR automaton."""

import re

import pytest
from hypothesis import assume, given, settings
from lark.common import ParserConf
from lark.grammar import NonTerminal, Rule, Terminal
from lark.parsers.grammar_analysis import calculate_sets
from lark.parsers.lalr_analysis import LALR_Analyzer

import structpr
from tests import reference
from tests.cli.conftest import cli  # noqa: F401
from tests.reference import spr
from tests.strategies import grammars

SHORT = reference.strings("abc", 3)
SUMS = 'E -> E "+" T | T; T -> T "*" F | F; F -> "(" E ")" | "x"'
ASSIGNMENTS = 'S -> L "=" R | R; L -> "*" R | "x"; R -> L'
MERGED = 'S -> "a" A "d" | "b" B "d" | "a" B "e" | "b" A "e"; A -> "c"; B -> "c"'


def language(text):
    return structpr.loads(text)["main"]


def holds(terminal, symbol):
    if terminal[0] == "[":
        return bool(re.fullmatch(terminal, symbol))
    return terminal == (f'"{symbol}"' if symbol else "$")


def rows_of(table):
    return {row[0]: dict(zip(table.header[1:], row[1:], strict=True)) for row in table.rows}


def actions(row, rest, separator):
    cells = [cell for terminal, cell in row.items() if cell and holds(terminal, rest[:1])]
    return [action for cell in cells for action in cell.split(separator)]


def sides(rule):
    head, _, *body = rule.split()
    return head, tuple(symbol for symbol in body if symbol != "ε")


def configurations(start, successors):
    """The nearest ones, by every choice in a conflict, and whether those are all."""
    found = [start]
    for configuration in found:
        if len(found) > 60:
            return found, False
        found += [each for each in successors(*configuration) if each not in found]
    return found, True


def top_down(table, string):
    """Whether it accepts, each row consulted with the input left, and whether all was tried."""
    rows = rows_of(table)

    def successors(stack, rest):
        if stack and stack[0] in rows:
            for rule in actions(rows[stack[0]], rest, " / "):
                yield sides(rule)[1] + stack[1:], rest
        elif stack and rest and holds(stack[0], rest[0]):
            yield stack[1:], rest[1:]

    seen, whole = configurations((("S",), string), successors)
    return ((), "") in seen, {(stack[0], rest) for stack, rest in seen if stack}, whole


def numbered_rules(table):
    notes = (note.split(": ", 1) for note in table.notes if note[0] == "r")
    return {number: sides(rule) for number, rule in notes}


def bottom_up(table, string):
    rows = rows_of(table)
    rules = numbered_rules(table)

    def successors(stack, rest):
        for action in actions(rows[stack[-1]], rest, "/") if stack else ():
            if action == "acc":
                yield (), rest
            elif action[0] == "s":
                yield (*stack, action[1:]), rest[1:]
            else:
                head, body = rules[action]
                below = stack[: len(stack) - len(body)]
                yield (*below, rows[below[-1]][head]), rest

    seen, whole = configurations((("0",), string), successors)
    return ((), "") in seen, {(stack[-1], rest) for stack, rest in seen if stack}, whole


PARSERS = {"ll1": top_down, "slr1": bottom_up, "lalr1": bottom_up}


def fertile(text):
    own = language(text)
    assume(next(own.generate(), None) is not None)
    return own


@pytest.mark.parametrize("kind", PARSERS)
@settings(max_examples=30)
@given(grammars())
def test_a_parser_that_follows_the_table_accepts_the_language(kind, grammar):
    own = fertile(spr(grammar))
    table = own.table(kind)
    for string in SHORT:
        accepted, _, whole = PARSERS[kind](table, string)
        if accepted or whole or not table.conflicts:
            assert accepted == (string in own)
    assert len(table.conflicts) == sum("/" in cell for row in table.rows for cell in row)
    for conflict in table.conflicts:
        ahead = conflict.ahead or ""
        _, consulted, whole = PARSERS[kind](table, conflict.before + ahead)
        assert (conflict.row, ahead) in consulted or not whole


@pytest.mark.parametrize("kind", PARSERS)
def test_repeats_and_overlapping_sets(kind):
    own = language('S -> [ab] ("c" [bc])* ("a" | "b"{2})?')
    table = own.table(kind)
    assert not table.conflicts
    assert table.header[1:5] == ['"a"', '"b"', '"c"', "$"]
    assert sorted(own.first_follow()) == ["S", "S_1", "S_2", "S_3"]
    for string in reference.strings("abc", 4):
        assert PARSERS[kind](table, string)[0] == bool(re.fullmatch("[ab](c[bc])*(a|bb)?", string))


def in_lark(rules):
    def symbol(name):
        return Terminal(name) if name[0] == '"' else NonTerminal(name)

    return [Rule(NonTerminal(head), list(map(symbol, body))) for head, body in rules.values()]


def merged_lr1(rows, rules, first, nullable):
    """The reductions of the LR(1) items that reach each state, found one item at a time."""
    bodies = [[NonTerminal("S")], *(rule.expansion for rule in rules)]
    reductions = {number: set() for number in rows}
    items = set()
    pending = [("0", 0, 0, "$")]
    while pending:
        state, index, dot, ahead = item = pending.pop()
        if item in items:
            continue
        items.add(item)
        if dot == len(bodies[index]):
            reductions[state] |= {(ahead, f"r{index}")} if index else set()
            continue
        symbol, *rest = bodies[index][dot:]
        pending.append((rows[state][symbol.name].split("/")[0].lstrip("s"), index, dot + 1, ahead))
        after = {ahead}
        for each in reversed(rest):
            after = {x.name for x in first[each]} | (after if each in nullable else set())
        for number, rule in enumerate(rules, 1):
            pending += [(state, number, 0, x) for x in after if rule.origin == symbol]
    return reductions


@settings(max_examples=60)
@given(grammars())
def test_the_sets_and_the_lalr_table_are_those_of_lark(grammar):
    grammar = {
        head: [(side, 1) for side in dict.fromkeys(tuple(x[0] for x in side) for side, _ in own)]
        for head, own in grammar.items()
    }
    own = fertile(spr(grammar))
    table = own.table("lalr1")
    rules = in_lark(numbered_rules(table))
    root = Rule(NonTerminal("root"), [NonTerminal("S"), Terminal("$")])
    first, follow, nullable = calculate_sets([*rules, root])
    for name, sets in own.first_follow().items():
        symbol = NonTerminal(name)
        assert {f'"{x}"' for x in sets.first} == {x.name for x in first[symbol]}
        assert {f'"{x}"' for x in sets.follow} == {x.name for x in follow[symbol]} - {"$"}
        assert (sets.nullable, sets.at_end) == (symbol in nullable, Terminal("$") in follow[symbol])

    lark = LALR_Analyzer(ParserConf(rules, {}, ["S"]))
    lark.compute_lr0_states()
    lark.compute_reads_relations()
    lark.compute_includes_lookback()
    lark.compute_lookaheads()
    rows = rows_of(table)
    assert len(rows) == len(lark.lr0_itemsets)
    merged = merged_lr1(rows, rules, first, nullable)
    pairs = [("0", lark.lr0_start_states["S"])]
    for number, state in pairs:
        cells = [(name, x) for name, cell in rows[number].items() for x in cell.split("/") if x]
        ours = {(name, action) for name, action in cells if action[0] == "r"}
        theirs = {
            (ahead.name.replace("$END", "$"), f"r{rules.index(rule) + 1}")
            for ahead, reduced in state.lookaheads.items()
            for rule in reduced
        }
        assert ours == merged[number]
        # Lark has too many lookaheads in some grammars that have both conflicts and empty rules.
        assert ours <= theirs if nullable and table.conflicts else ours == theirs
        moves = {name: action.lstrip("s") for name, action in cells if action[0] not in "ra"}
        assert set(moves) == {symbol.name for symbol in state.transitions}
        for symbol, target in state.transitions.items():
            if (moves[symbol.name], target) not in pairs:
                pairs.append((moves[symbol.name], target))
    assert len(pairs) == len(rows)


@pytest.mark.parametrize(
    ("rules", "verdict"),
    [
        ('S -> "a" S "b" | ε', "deterministic: LL(1), SLR(1), LALR(1)"),
        (SUMS, "deterministic: SLR(1), LALR(1)"),
        (ASSIGNMENTS, "deterministic: LALR(1)"),
        ('S -> A "a" A "b" | B "b" B "a"; A -> ε; B -> ε', "deterministic: LL(1), LALR(1)"),
        (
            MERGED,
            'not LL(1) or LALR(1): after "ac" with "d" next: '
            'reduce `A -> "c"` or reduce `B -> "c"`',
        ),
    ],
)
def test_check_says_whether_a_class_is_deterministic(rules, verdict):
    assert verdict in structpr.loads(rules).check().classes["main"]


def test_work_is_bounded():
    with structpr.limits(search=50):
        assert "not decided" in str(structpr.loads(SUMS).check().classes)
        with pytest.raises(structpr.LimitError, match="search"):
            language(SUMS).table("lalr1")


def test_a_long_example_keeps_its_end():
    (conflict,) = language('S -> "a"{5000} A; A -> "b" | "b" "c"').table("ll1").conflicts
    assert (conflict.skipped, conflict.before, conflict.ahead) == (4960, "a" * 40, "b")


def test_rows_go_to_a_spreadsheet_and_the_notes_beside_it(cli, tmp_path):  # noqa: F811
    done = cli("draw", "g.spr", "--table", "slr1", "-o", "t.csv", files={"g.spr": ASSIGNMENTS})
    assert len((tmp_path / "t.csv").read_text().splitlines()) == 11
    assert 'after "x" with "=" next: shift or reduce `R -> L`' in done.err


def test_the_picture_of_the_lr_automaton(cli, tmp_path):  # noqa: F811
    files = {"g.spr": 'S -> "<" S | S "&" | "x"'}
    assert cli("draw", "g.spr", "--as", "lr", "-o", "g.svg", files=files).code == 0
    picture = (tmp_path / "g.svg").read_text("utf-8")
    assert picture.count('id="state-') == len(language(files["g.spr"]).table("lalr1").rows)
    assert "S → &quot;&lt;&quot; • S" in picture
    assert picture.count("conflict on &quot;&amp;&quot;") == 1


@pytest.mark.parametrize(
    ("text", "arguments", "said"),
    [
        ('S -> A "b"; A "b" -> "b" "b"', "--table ll1", "parsing table"),
        ('S -> A "b"; A "b" -> "b" "b"', "--as lr -o g.dot", "LR automaton"),
        ('objects trees; S -> "a"<S*>', "--table ll1", "trees"),
        ("S -> S S", "--table lalr1", "no strings"),
        ("class a = /a/; class b = /b/", "--table slr1", "--class"),
        (SUMS, "--table ll1 --as dfa", "no --as"),
        (SUMS, "--table subsets --as lr", "finite automaton"),
        (SUMS, "--as lr --trace x -o g.dot", "drawn whole"),
        (SUMS, "--as lr -o g.svg --limit drawn_states=5", "12 states"),
    ],
)
def test_refusals(cli, text, arguments, said):  # noqa: F811
    done = cli("draw", "g.spr", *arguments.split(), files={"g.spr": text})
    assert done.code in (2, 3)
    assert said in done.err
