"""Seams on the host: the order in which they close, their threads, and how they bend."""
