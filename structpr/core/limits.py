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
        "states": 1_000_000,  # of a deterministic automaton
        "arcs": 50_000_000,  # of any automaton
        "chart": 2_000_000_000,  # bytes for parsing one string with a context-free grammar
        "search": 500_000,  # sentential forms or strings that one search looks at
        "tree_steps": 30_000_000_000,  # pairs of forests in the edit distance of two trees
        "exact_nodes": 14,  # of a graph whose exact edit distance takes a search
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
