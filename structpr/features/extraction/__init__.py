"""Linear maps to fewer, better features."""
