"""Classes that list their members, and distances between strings."""
