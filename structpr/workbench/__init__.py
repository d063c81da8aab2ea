"""Feedback while a grammar is written: the language server, and the workbench in a browser."""
