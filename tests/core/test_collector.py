import gc

import pytest

import structpr
from structpr.core.collector import without_cycles


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_it_was_found(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        assert structpr.loads('S -> "a" S "b" | "c"')["main"].parse("acb")
        with pytest.raises(KeyError), without_cycles():
            raise KeyError
        assert gc.isenabled() == enabled
    finally:
        gc.enable()
