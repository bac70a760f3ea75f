"""Intervals and summaries, as pure functions."""
