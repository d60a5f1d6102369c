"""Virtual textile tests: the set-ups, and the answers that theory expects."""
