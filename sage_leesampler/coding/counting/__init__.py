"""Counting the words of a coset by profile or by weight."""
