"""Numba kernels: arrays in, arrays out. Import one inside the function that first needs it."""
