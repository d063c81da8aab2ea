"""A process check of a small, made-up event log against the rules of an order's life.

The command line does the same: structpr classify grammars/orders.spr orders.csv --events
"""

from pathlib import Path

import structpr
from structpr.formats.events import read_events

model = structpr.load(Path(__file__).parents[2] / "grammars" / "orders.spr")
log = read_events(Path(__file__).with_name("orders.csv"))
for name, case in zip(log.ids, model.conformance(log.strings), strict=True):
    print(f"{name}: {case.verdict}, cost {case.cost:g} to {case.nearest}")
    if case.verdict != "conforms":
        print(
            f"  event {case.position + 1} is {case.found or 'still to come'}; "
            f"expected {case.expected}"
        )
