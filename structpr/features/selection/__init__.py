"""Choosing a subset of the features."""
