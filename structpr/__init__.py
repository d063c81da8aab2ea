"""Structural pattern recognition."""
