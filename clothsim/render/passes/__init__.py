"""The passes that make up a picture, one a file."""
