"""One run in several processes: shards, or pytest-xdist's workers."""
