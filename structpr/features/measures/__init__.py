"""Distances and similarities of vectors, and distances between sets of them."""
