"""Evaluators and their metrics."""
