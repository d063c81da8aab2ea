from hypothesis import given
from hypothesis import strategies as st

from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet

NAMED = ["\0", "a", "b", "c", "e", "\U0010ffff", "go", "stop"]
PROBES = [*NAMED, "d", "other"]


@st.composite
def sets(draw):
    """A set, and which of the probes it holds."""
    members = draw(st.sets(st.sampled_from(NAMED)))
    made = SymbolSet.listing(members)
    return (~made, set(PROBES) - members) if draw(st.booleans()) else (made, members)


def held(symbols):
    return {probe for probe in PROBES if probe in symbols}


@given(sets(), sets())
def test_set_algebra(first, second):
    (a, in_a), (b, in_b) = first, second
    assert (held(a | b), held(a & b), held(a - b)) == (in_a | in_b, in_a & in_b, in_a - in_b)
    assert (a == b) == (in_a == in_b)
    assert not a or a.example() in a


@given(st.lists(sets(), max_size=4))
def test_atoms_are_the_symbols_that_no_set_tells_apart(pairs):
    partition = Partition(each for each, _ in pairs)
    kinds = {(partition.atom_of(p), tuple(p in members for _, members in pairs)) for p in PROBES}
    assert len(kinds) == len(dict(kinds)) == len({kind for _, kind in kinds}) == partition.size
    for each, _ in pairs:
        assert SymbolSet.union(partition.atoms[atom] for atom in partition.atoms_of(each)) == each
