"""Datasets, read in place."""
