"""The conformance suite: `pytest --pyargs kernelproof.suite`."""
