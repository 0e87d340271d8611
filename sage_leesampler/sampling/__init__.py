"""Discrete Gaussian sampling by coset decomposition: draw a codeword, then each coordinate."""
