"""Speed on a GPU, beside the memory limit and other implementations."""
