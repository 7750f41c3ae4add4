"""From failures to faults: one entry for each, with a small witness that was seen to repeat."""
