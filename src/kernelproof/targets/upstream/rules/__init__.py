"""Launch rules, one file for each of the crate's. A file of the same name in the crate overrides one."""
