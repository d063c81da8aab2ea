"""Classes that run as finite automata."""
