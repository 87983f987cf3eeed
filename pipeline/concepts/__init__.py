"""Concepts: the words that a model scores each shot for, and that a query can name."""
