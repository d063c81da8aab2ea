"""Kernels that run a machine on its table."""
