"""Processes that may die without ending the run."""
