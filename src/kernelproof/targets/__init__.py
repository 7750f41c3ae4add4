"""Whatever can be put under test."""
