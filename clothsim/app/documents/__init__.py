"""What the window opens, saves, records and remembers."""
