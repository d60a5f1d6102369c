"""Where the stages run: memory and launches, for each framework."""
