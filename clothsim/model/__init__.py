"""What is simulated: the scene schema, fabrics and topology, as plain NumPy data."""
