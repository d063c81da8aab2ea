"""Matches in long texts."""
