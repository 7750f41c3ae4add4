"""From a seed to trials. Nothing here knows of a target."""
