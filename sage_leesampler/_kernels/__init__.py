"""Compiled loops over plain buffers. Nothing here imports Sage."""
