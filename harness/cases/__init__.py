"""Cases as plain data, and their form on disk."""
