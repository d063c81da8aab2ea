"""Classes that are parsed."""
