"""Rectangular arrays of symbols, and the two-dimensional grammars of their classes."""
