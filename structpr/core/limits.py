"""Bounds on work that can explode, set well above real use."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

from structpr.core.errors import InputError, LimitError

DEFAULTS = MappingProxyType(
    {
        "file_size": 64_000_000,  # bytes of one grammar file
        "nesting": 100,  # brackets within brackets, imports within imports
        "expansion": 2_000_000,  # symbols of a grammar once its repeats are written out
        "entries": 20_000_000,  # of a list in a file
        "states": 1_000_000,  # of a deterministic automaton
        "arcs": 50_000_000,  # of any automaton
        "chart": 2_000_000_000,  # bytes for parsing one string with a context-free grammar
        "search": 500_000,  # steps of one search, each some microseconds of work
        "tree_steps": 4_000_000_000,  # pairs of forests in the edit distance of two trees
        "exact_nodes": 14,  # of a graph whose exact edit distance takes a search
        "split_files": 100_000,  # distinct values of the field that records are split by
        "drawn_states": 150,  # of one picture
        "drawn_arcs": 400,  # arrows of one picture
        "drawn_boxes": 3000,  # of a railroad diagram, tree, lattice or table
        "drawn_seconds": 15,  # that Graphviz may take over one picture
    }
)

_raised: ContextVar[MappingProxyType[str, int]] = ContextVar("limits", default=DEFAULTS)


@contextmanager
def limits(**values: int) -> Iterator[None]:
    """Change limits for the work done inside a `with` block.

    >>> with limits(states=5_000_000):
    ...     limit("states")
    5000000
    """
    for name, value in values.items():
        if name not in DEFAULTS:
            raise InputError(f"there is no limit {name!r}; the limits are {', '.join(DEFAULTS)}")
        if not value >= 1:
            raise InputError(f"the limit {name!r} must be at least 1, not {value!r}")
    token = _raised.set(MappingProxyType(_raised.get() | {k: int(v) for k, v in values.items()}))
    try:
        yield
    finally:
        _raised.reset(token)


def limit(name: str) -> int:
    """The value in force."""
    return _raised.get()[name]


def limit_error(name: str, what: str) -> LimitError:
    """The error for `what`, a phrase such as "the automaton", having passed a limit."""
    return LimitError(
        f"{what} passes the limit {name}={limit(name):_}; raise it with --limit {name}=N, "
        f"or in Python inside `with structpr.limits({name}=N)`"
    )


def check_limit(name: str, amount: float, what: str) -> None:
    """Refuse `what` if its `amount` is over the limit."""
    if amount > limit(name):
        raise limit_error(name, what)


class Budget:
    """The work that one job has done, which is refused once it passes a limit.

    Each piece of work is priced by its size, so that the limit bounds time and memory whatever
    the shape of the job. A job may have a `share` of the limit, and some work `free` of it.

    >>> budget = Budget("search", "the job", share=2)
    >>> budget.spend(600_000)
    >>> budget.left
    400000.0
    """

    __slots__ = ("most", "name", "spent", "what")

    def __init__(self, name: str, what: str, share: float = 1, free: float = 0) -> None:
        self.name = name
        self.what = what
        self.most = share * limit(name) + free
        self.spent = 0.0

    @property
    def left(self) -> float:
        return self.most - self.spent

    def spend(self, work: float) -> None:
        """Raises `LimitError` if there is not so much left."""
        self.spent += work
        if self.spent > self.most:
            raise limit_error(self.name, self.what)
