"""Densities that follow the samples: kernel estimates and tables of categories."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.features.densities.gaussian import normal_draws
from structpr.features.inputs import Labelled, canonical_order, number, one_of, slices
from structpr.features.moments import Moments
from structpr.features.panels import Panels


@dataclass(frozen=True)
class Parzen:
    """The mean of Gaussian kernels on each class's samples."""

    samples: list[Floats]
    sharpness: Floats  # (classes, features): 1 / bandwidth, or 0 for a column left out

    @staticmethod
    def fit(data: Labelled, bandwidth: Any) -> Parzen:
        """A bandwidth is a number in the units of the data, or the name of a rule that scales
        each class's standard deviations."""
        samples = [rows[canonical_order(rows)] for rows in data.members()]
        if not isinstance(bandwidth, str):
            width = number("bandwidth", bandwidth, 0, ends="()")
            return Parzen(samples, np.full((len(samples), data.rows.shape[1]), 1 / width))
        one_of("bandwidth", bandwidth, ["scott", "silverman"])
        moments = Moments.of(data, diagonal=True)
        size = len(moments.columns)
        counts = data.counts * (1 if bandwidth == "scott" else (size + 2) / 4)
        sharpness = counts[:, None] ** (1 / (size + 4)) / np.sqrt(moments.own())
        return Parzen(samples, moments.expand(sharpness))

    def log_likelihoods(self, rows: Floats) -> Floats:
        """ln p(row | class). Rows that are cut short get the density of their columns alone."""
        seen = rows.shape[1]
        result = np.zeros((len(rows), len(self.samples)))
        for code, (samples, sharp) in enumerate(zip(self.samples, self.sharpness, strict=True)):
            scale, origin = sharp[:seen] / np.sqrt(2), samples[0, :seen]
            panels = Panels((samples[:, :seen] - origin) * scale, "square")
            for part in slices(len(rows), 16 * len(samples)):
                sums = panels.sums((rows[part] - origin) * scale)
                least = sums.min(axis=1)
                np.exp(np.subtract(least[:, None], sums, out=sums), out=sums)
                result[part, code] = np.log(sums.mean(axis=1)) - least
            result[:, code] += np.log(scale[scale > 0] / np.sqrt(np.pi)).sum()
        return result

    def scores(self, rows: Floats) -> tuple[Floats, float]:
        """As for `Gaussians`."""
        return self.log_likelihoods(rows), 0.0

    def last_step(self, rows: Floats) -> Floats:
        """As for `Gaussians`."""
        earlier = self.log_likelihoods(rows[:, :-1]) if rows.shape[1] > 1 else 0
        return self.log_likelihoods(rows) - earlier

    def draw(self, code: int, count: int) -> Floats:
        """Evenly spread rows of one class."""
        samples, sharp = self.samples[code], self.sharpness[code]
        noise = normal_draws(count, len(sharp)) / np.where(sharp > 0, sharp, np.inf)
        return np.asarray(samples[np.arange(count) * len(samples) // count] + noise)


@dataclass(frozen=True)
class Categories:
    """Independent features, each a table of the values seen in training.

    A value that no class has shown is evidence for none of them.
    """

    values: list[Floats]  # sorted, for each feature
    tables: list[Floats]  # (values + 1, classes) log probabilities; the last row is for the unseen

    @staticmethod
    def fit(data: Labelled, smoothing: float) -> Categories:
        """`smoothing` is added to every count."""
        added, n_classes = number("smoothing", smoothing, 0, ends="[)"), len(data.classes)
        values, tables = [], []
        for column in np.ascontiguousarray(data.rows.T):
            values.append(seen := np.unique(column))
            cells = _places(seen, column) * n_classes + data.codes
            counts = np.bincount(cells, minlength=len(seen) * n_classes).reshape(-1, n_classes)
            with np.errstate(divide="ignore"):
                table = np.log((counts + added) / (data.counts + added * len(seen)))
            tables.append(np.vstack([table, np.zeros(n_classes)]))
        return Categories(values, tables)

    def log_likelihoods(self, rows: Floats) -> Floats:
        """ln P(row | class)."""
        total = self.last_step(rows)
        for seen in range(1, rows.shape[1]):
            total += self.last_step(rows[:, :seen])
        return total

    def scores(self, rows: Floats) -> tuple[Floats, float]:
        """As for `Gaussians`."""
        return self.log_likelihoods(rows), 0.0

    def last_step(self, rows: Floats) -> Floats:
        """As for `Gaussians`."""
        last = rows.shape[1] - 1
        places = _places(self.values[last], np.ascontiguousarray(rows[:, last]))
        return np.asarray(self.tables[last].take(places, axis=0))

    def draw(self, code: int, count: int) -> Floats:
        """Evenly spread rows of one class."""
        from scipy.stats import qmc

        shares = qmc.Sobol(len(self.values), seed=0).random(count).T
        columns = [
            values[np.searchsorted(np.exp(table[:-2, code]).cumsum(), share, "right")]
            for values, table, share in zip(self.values, self.tables, shares, strict=True)
        ]
        return np.column_stack(columns)


def _places(values: Floats, column: Floats) -> Any:
    """The index of each entry among the sorted values, or their number if it is not one."""
    if (values == np.arange(len(values))).all():  # the usual coding needs no search
        places = column.clip(0, len(values) - 1).astype(np.intp)
    else:
        places = np.searchsorted(values[:-1], column)
    places[values.take(places) != column] = len(values)
    return places
