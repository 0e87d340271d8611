"""Lattices, their codes, and the Gaussian function on them."""
