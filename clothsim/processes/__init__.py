"""Child processes: for the window's worker, and for calls that may crash or hang."""
