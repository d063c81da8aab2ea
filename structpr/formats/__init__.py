"""Data files: records, tables and series in, and rows out."""
