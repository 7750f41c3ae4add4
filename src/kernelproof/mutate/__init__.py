"""Mutation testing: plants faults in the CUDA sources, and counts those that the suite catches."""
