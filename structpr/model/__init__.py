"""The classes of a file together, and their results."""
