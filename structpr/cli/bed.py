"""Hits as rows of BED, by version 1 of its specification."""

import re
import string
from typing import IO
from urllib.parse import quote

import numpy as np

from structpr.core.arrays import Array
from structpr.model.hits import Hits
from structpr.model.model import Model

_MOST_SCORE = 1000
_LONGEST_NAME = 255


def bed_columns(model: Model, hits: Hits) -> tuple[Array, list[Array]]:
    """Each row's record, and the five columns after its name.

    BED has no circles, so a hit across the origin takes two rows.
    """
    stochastic = [name for name in model if model[name].compiled.weighting == "stochastic"]
    # A cost is rounded up, so that only a hit without edits has the score 0.
    scores = np.where(np.isin(hits.labels, stochastic), np.rint(-hits.costs), np.ceil(hits.costs))
    scores = scores.clip(0, _MOST_SCORE).astype(np.int64)
    strands = (
        hits.strands if model.specification.alphabet.name == "dna" else np.full(len(hits), ".")
    )
    beyond = hits.beyond_origin()
    rows = np.repeat(np.arange(len(hits)), np.where(beyond > 0, 2, 1))
    second = np.diff(rows, prepend=-1) == 0
    starts = np.where(second, 0, hits.starts[rows])
    ends = np.where(second, beyond[rows], (hits.ends - beyond)[rows])
    return hits.records[rows], [starts, ends, hits.labels[rows], scores[rows], strands[rows]]


def write_bed(stream: IO[str], ids: list[str], columns: list[Array]) -> None:
    """Write rows of `bed_columns` after the names of their records."""
    fields = {name: _field(name) for name in {*ids, *columns[2]}}
    rows = zip(ids, *(column.tolist() for column in columns), strict=True)
    stream.writelines(
        f"{fields[name]}\t{start}\t{end}\t{fields[label]}\t{score}\t{strand}\n"
        for name, start, end, label, score, strand in rows
    )


def _field(name: str) -> str:
    """BED has no quoting, and holds only printable ASCII. A leading `#` would begin a comment."""
    return quote(re.sub(r"\s|^#", "_", name), safe=string.punctuation)[:_LONGEST_NAME]
