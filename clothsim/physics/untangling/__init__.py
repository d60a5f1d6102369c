"""Undoing crossings. It runs on the host, and only in frames that start with some."""
