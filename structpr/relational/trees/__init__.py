"""Ordered trees: their grammars, their etalons and their edit distances."""
