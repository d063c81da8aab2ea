"""The sparse parser and the dense chart."""
