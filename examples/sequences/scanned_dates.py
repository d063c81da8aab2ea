"""Cleans a dataframe of scanned dates, and leaves a gap where a repair would be a guess."""

from pathlib import Path

import pandas as pd

import structpr

model = structpr.load(Path(__file__).parents[2] / "grammars" / "dates.spr")
invoices = pd.DataFrame(
    {"scanned": ["2O24-O3-l7", "2023.11.O5", "2022-13-01", None, "paid"]},
    index=pd.Index([101, 102, 103, 104, 105], name="invoice"),
)

fields = model.extract(invoices["scanned"]).to_pandas()
invoices["date"] = pd.to_datetime(fields[["year", "month", "day"]])
print(invoices.join(fields[["status", "score", "ambiguous"]]))
