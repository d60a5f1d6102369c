"""Builds, on the host, the tables that the stages read."""
