"""Targets whose own host code runs with the host device as its GPU."""
