"""Finite, Moore and pushdown automata, and their networkx graphs."""
