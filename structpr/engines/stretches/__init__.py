"""Classes that are given by the stretches that their strings hold."""
