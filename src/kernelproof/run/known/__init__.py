"""Applies a known-faults file to a run, and records a run in one."""
