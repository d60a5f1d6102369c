"""The matrix product C = A·B, by several providers, verified and timed alike."""
