"""The engines for classes that are given as a machine without a grammar."""
