"""Files that clothsim writes. Everything here takes plain arrays."""
