"""Strings whose symbols carry numbers: guards, and rules that compute attributes."""
