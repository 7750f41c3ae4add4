"""What a run found, and the files and text made from it."""
