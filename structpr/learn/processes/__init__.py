"""Discovery of processes."""
