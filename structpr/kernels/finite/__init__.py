"""Finite automata: running, weighing, determinising and minimising them."""
