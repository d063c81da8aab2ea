"""Labelled graphs: their etalons, exact matching and edit distances."""
