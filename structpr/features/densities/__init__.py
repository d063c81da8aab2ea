"""Densities of the classes, and the distances between them."""
