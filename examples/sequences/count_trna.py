"""Count the weights of a cloverleaf grammar from an alignment with a consensus structure.

    python examples/sequences/count_trna.py RF00005.sto > grammars/trna.spr

Each pair of columns becomes a rule that emits both bases, each conserved unpaired column a rule
that emits one or none, and each run of rarely filled columns a choice among the lengths seen.
"""

import sys
from collections import Counter
from itertools import groupby, product
from pathlib import Path

from structpr.dsl.formatter import format_text

BASES = "ACGT"
HEAD = """\
# The cloverleaf of transfer RNA as a stochastic grammar, for finding tRNA genes.
#   structpr search trna.spr genome.fa --window 120 --min-score 20
# Made by examples/sequences/count_trna.py from Rfam's seed alignment RF00005 ({count} sequences).
# P is a base pair, B an unpaired base and I an insertion, each numbered by its column there.
alphabet dna

class tRNA {{
  accepts "GCGGAUUUAGCUCAGUUGGGAGAGCGCCAGACUGAAGAUCUGGAGGUCCUGUGUUCGAUCCACAGAAUUCGCA"
  rejects "GCGGAUUUAGCUCAG"
  normalize  # the weights are counts, plus one where nothing should be impossible
"""


def read_stockholm(path):
    rows = {}
    for line in Path(path).read_text().splitlines():
        if line.startswith("#=GC SS_cons") or line[:1].isalnum():
            name, _, part = line.rpartition(" ")
            rows[name.strip()] = rows.get(name.strip(), "") + part
    structure = rows.pop("#=GC SS_cons")
    return [row.upper().replace("U", "T") for row in rows.values()], structure


def partners(structure):
    opened, partner = [], {}
    for column, mark in enumerate(structure):
        if mark in "<(":
            opened.append(column)
        elif mark in ">)":
            partner[opened.pop()] = column
    return partner


def rule(name, options):
    texts = [f"{right} @ {count}" for right, count in options]
    lines = (" | ".join(texts[at : at + 4]) for at in range(0, len(texts), 4))
    return f"  {name} -> " + f"\n  {' ' * len(name)}  | ".join(lines)


class Counts:
    def __init__(self, rows, structure):
        self.rows, self.partner, self.rules = rows, partners(structure), []

    def conserved(self, column):
        filled = sum(row[column].isalpha() for row in self.rows)
        return column in self.partner or filled > len(self.rows) / 2

    def row_of_symbols(self, begin, end):
        """The nonterminals for a range of columns, whose rules are added on the way."""
        columns = []
        while begin < end:
            columns.append(begin)
            begin = self.partner.get(begin, begin) + 1
        names = []
        for conserved, run in groupby(columns, self.conserved):
            if conserved:
                names += [self.pair(c) if c in self.partner else self.base(c) for c in run]
            else:
                names += self.insertion(list(run))
        return " ".join(names)

    def pair(self, column):
        place = len(self.rules)
        inner = self.row_of_symbols(column + 1, self.partner[column])
        if " " in inner:
            self.rules.insert(place, f"  L{column} -> {inner}")
            inner = f"L{column}"
        seen = Counter((row[column], row[self.partner[column]]) for row in self.rows)
        options = [(f'"{a}" {inner} "{b}"', seen[a, b] + 1) for a, b in product(BASES, repeat=2)]
        absent = sum(count for pair, count in seen.items() if not any(map(str.isalpha, pair)))
        options += [(inner, absent)] * (absent > len(self.rows) / 100)
        self.rules.insert(place, rule(f"P{column}", options))
        return f"P{column}"

    def base(self, column):
        seen = Counter(row[column] if row[column].isalpha() else "" for row in self.rows)
        options = [(f'"{base}"', seen[base] + 1) for base in BASES]
        self.rules.append(rule(f"B{column}", options + [("ε", seen[""])] * (seen[""] > 2)))
        return f"B{column}"

    def insertion(self, columns):
        seen = Counter(sum(row[column].isalpha() for column in columns) for row in self.rows)
        if seen[0] > 0.99 * len(self.rows):
            return []
        lengths = range(max(seen) + 1)
        options = [({0: "ε", 1: "."}.get(n, f".{{{n}}}"), seen[n] + 1) for n in lengths]
        self.rules.append(rule(f"I{columns[0]}", options))
        return [f"I{columns[0]}"]


if __name__ == "__main__":
    rows, structure = read_stockholm(sys.argv[1])
    counts = Counts(rows, structure)
    start = counts.row_of_symbols(0, len(structure))
    text = "\n".join([HEAD.format(count=len(rows)), f"  Gene -> {start}", *counts.rules, "}\n"])
    sys.stdout.buffer.write(format_text(text).encode())
