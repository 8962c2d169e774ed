"""Joins a continuation to the text before it."""
