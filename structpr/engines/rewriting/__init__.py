"""Classes of types 1 and 0."""
