"""Classes whose parts have costs or limits of their own."""
