"""Corrects words by a dictionary with counts. The dictionary is counted from the manual."""

import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import structpr

GRAMMAR = """
ignore-case
max-distance 2
costs { substitute [aeiou] -> [aeiou]: 0.5 }

part word = etalons from "words.csv"
class spelt { Text -> word }
"""

pages = sorted((Path(__file__).parents[2] / "docs").glob("*.md"))
prose = re.sub(r"(?s)```.*?```|`.*?`", "", "".join(page.read_text("utf-8") for page in pages))
counts = Counter(re.findall(r"\b[a-z]+\b", prose))

with TemporaryDirectory() as folder:
    rows = "".join(f"{word},{count}\n" for word, count in counts.items())
    Path(folder, "words.csv").write_text("word,count\n" + rows)
    Path(folder, "speller.spr").write_text(GRAMMAR)
    model = structpr.load(Path(folder, "speller.spr"))

typed = ["gramar", "Distence", "thw", "automatin", "xylophone"]
for word, corrected in zip(typed, model.extract(typed)["word"], strict=True):
    print(f"{word:12}{corrected or '?'}")

print("\nOf equally near words, the commonest is taken:")
for word, distance in model["word"].nearest("thw", 3):
    print(f"{word:12}distance {distance:g}, count {counts[word]}")
