"""Repairs addresses with two large lists in one rule. The streets and towns are made up."""

import random
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import structpr

GRAMMAR = """
max-distance 3

part street = etalons from "streets.txt" { max-distance 2 }
part town   = etalons from "towns.txt" { max-distance 1 }

class address { Address -> number:[0-9]{1,3} " " street ", " town }
"""

rng = random.Random(1)
syllables = ["".join(each) for each in product("bdghklmnprstvw", "aeiou", "lmnrs")]


def names(size, endings):
    stems = ("".join(rng.choices(syllables, k=3)).title() for _ in range(size))
    return [stem + rng.choice(endings) for stem in stems]


def mistyped(name):
    at = rng.randrange(len(name))
    return name[:at] + rng.choice(["", "x", "x" + name[at]]) + name[at + 1 :]


streets = names(40_000, [" Road", " Lane", " Street"])
towns = names(8_000, ["ton", "by", "ford"])
with TemporaryDirectory() as folder:
    Path(folder, "streets.txt").write_text("\n".join(streets))
    Path(folder, "towns.txt").write_text("\n".join(towns))
    Path(folder, "address.spr").write_text(GRAMMAR)
    model = structpr.load(Path(folder, "address.spr"))

meant = rng.choices(streets, k=2000)
typed = [f"{rng.randint(1, 300)} {mistyped(x)}, {mistyped(rng.choice(towns))}" for x in meant]
fields = model.extract(typed)
for text, row in zip(typed[:4], fields.to_dicts(), strict=False):
    print(f"{text:42}{row['number']:>3} | {row['street']} | {row['town']}")

repaired = [found == x for found, x in zip(fields["street"], meant, strict=True) if found]
print(f"{len(repaired)} of {len(typed)} streets repaired, {repaired.count(False)} of them wrongly")
