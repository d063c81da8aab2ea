"""The engine for a Turing machine: its table if it is deterministic, or else a search of runs."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

import numpy as np

from structpr.automata.tape_runs import search_tapes
from structpr.automata.turing import BLANK, LEFT_END, RIGHT_END, TuringMachine
from structpr.core.alphabet import show
from structpr.core.arrays import Bools, Floats
from structpr.core.batch import Batch, code_dtype
from structpr.core.errors import StructprWarning
from structpr.core.limits import Budget, limit, limit_error
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task

if TYPE_CHECKING:
    from structpr.kernels.machines.turing import Program

# How many steps on the table make one step of the limit `search`.
TABLE_STEPS = 200
# Prices in that limit of trying one of all strings: for starting, and for each of its symbols.
_TRY = 1 / 20
_TRY_A_SYMBOL = 1 / 200
_VERDICTS = {"accepted": 1.0, "rejected": 0.0, "unknown": math.nan}


class _HasMachine(Protocol):
    @property
    def machine(self) -> TuringMachine: ...


class _Runs(NamedTuple):
    """Those of the next few strings of a batch."""

    verdicts: Floats  # 1, 0 or NaN
    saw_end: Bools  # or else every string that begins so has the same verdict
    work: float  # in steps of the limit `search`


class TuringEngine(Engine[Batch]):
    """A string whose run passes the limit `search` scores NaN."""

    tasks = frozenset([Task.ACCEPT, Task.GRADE])

    def __init__(self, classes: Sequence[Compiled]) -> None:
        super().__init__(classes)
        self.machine = cast(_HasMachine, classes[0].body).machine

    @cached_property
    def _partition(self) -> Partition:
        actions = [action for move in self.machine.moves for action in move.actions]
        written = [BLANK, LEFT_END, RIGHT_END, *(x.write for x in actions if x.write is not None)]
        return Partition([*(action.read for action in actions), *map(SymbolSet.of, written)])

    @cached_property
    def _program(self) -> Program | None:
        """The table, if the machine is deterministic and that is small enough."""
        machine = self.machine
        atoms = self._partition
        numbers = {state: number for number, state in enumerate(machine.states)}
        width: int = atoms.size**machine.n_tapes
        if len(numbers) * width > self.setup.thresholds.most_table_entries or machine.choice:
            return None
        from structpr.kernels.machines.turing import ACCEPT, REJECT, Program

        table = np.full((len(numbers), *[atoms.size] * machine.n_tapes), REJECT, np.int32)
        writes = np.full((len(machine.moves), machine.n_tapes), -1, np.int32)
        shifts = np.zeros(writes.shape, np.int32)
        for number, (source, actions, _) in enumerate(machine.moves):
            table[numbers[source]][np.ix_(*(atoms.atoms_of(x.read) for x in actions))] = number
            for tape, (read, write, shift) in enumerate(actions):
                if write is not None and read != SymbolSet.of(write):
                    writes[number, tape] = atoms.atom_of(write)
                shifts[number, tape] = shift
        table[[numbers[state] for state in machine.finals]] = ACCEPT
        ends = (LEFT_END, RIGHT_END) if machine.bounded else (BLANK, BLANK)
        return Program(
            table.ravel(),
            np.array(table.strides[1:], np.int64) // table.itemsize,
            np.array([numbers[move.target] * width for move in machine.moves], np.int64),
            writes,
            shifts,
            numbers[machine.start] * width,
            atoms.atom_of(BLANK),
            *map(atoms.atom_of, ends),
        )

    def _runs(self, batch: Batch) -> Iterator[_Runs]:
        """The runs in order, in pieces of which none takes much more than the limit `search`."""
        if self._program is None:
            for index in range(len(batch)):
                budget = Budget("search", "the run")
                found = search_tapes(self.machine, batch.symbols(index), budget)
                verdicts = np.array([_VERDICTS[found.status]])
                yield _Runs(verdicts, np.array([found.saw_end]), budget.spent + 1)
            return
        from structpr.kernels.machines.turing import ACCEPT, RUNNING, run_tapes

        machine = self.machine
        atom_of = self._partition.atom_of
        atoms = [atom_of(machine.cell(x)) if machine.admits(x) else -1 for x in batch.vocabulary]
        strings = np.array(atoms, np.int32)[batch.codes], np.array(batch.offsets, np.int64)
        most = min(limit("search") * TABLE_STEPS, 2**62)
        ended = np.empty(len(batch), np.int8)
        saw_end = np.empty(len(batch), bool)
        done = 0
        while done < len(batch):
            reached, steps = run_tapes(self._program, *strings, done, most, ended, saw_end)
            own = ended[done:reached]
            verdicts = np.where(own == RUNNING, np.nan, own == ACCEPT)
            yield _Runs(verdicts, saw_end[done:reached], steps / TABLE_STEPS)
            done = reached

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        verdicts = np.concatenate([np.zeros(0), *(each.verdicts for each in self._runs(batch))])
        if np.isnan(verdicts).any():
            error = limit_error("search", f"a run of the {self.machine.noun}")
            warnings.warn(str(error), StructprWarning, stacklevel=2)
        return verdicts[None]

    def members(self, symbols: list[str], longest: float, budget: Budget) -> Iterator[list[str]]:
        """The accepted strings of these symbols, by length and then in their order.

        A string is not extended if it was rejected without a look at its end.
        """
        letters = np.arange(len(symbols), dtype=code_dtype(len(symbols)))
        rows = np.zeros((1, 0), letters.dtype)
        while len(rows):
            length = rows.shape[1]
            batch = Batch(rows.ravel(), np.arange(len(rows) + 1) * length, symbols)
            hopeful = []
            done = 0
            for verdicts, saw_end, work in self._runs(batch):
                for index in np.flatnonzero(verdicts != 0).tolist():
                    string = batch.symbols(done + index)
                    if math.isnan(verdicts[index]):
                        shown = f"{show(self.machine.alphabet.join(string)):.80}"
                        what = f"the run of the {self.machine.noun} on {shown}"
                        raise limit_error("search", what)
                    yield string
                budget.spend(work)
                hopeful.append(saw_end | (verdicts == 1))
                done += len(verdicts)
            if length >= longest:
                return
            rows = rows[np.concatenate(hopeful)]
            budget.spend(len(rows) * len(letters) * (_TRY + length * _TRY_A_SYMBOL))
            rows = np.c_[rows.repeat(len(letters), axis=0), np.tile(letters, len(rows))]
