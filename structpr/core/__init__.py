"""Symbols, costs, limits, errors and decision rules."""
