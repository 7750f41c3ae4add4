"""Spreads trials over processes and gathers what they found."""
