"""Plain data that every layer shares: cases, outcomes, results, and their stored forms."""
