"""From a trial and an outcome to a verdict, and from failures to distinct faults."""
