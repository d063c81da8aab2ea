"""Automata that fork into concurrent branches."""
