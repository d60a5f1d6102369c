"""Cutting and tearing: which edges give way, and what must be worked out again."""
