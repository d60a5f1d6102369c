"""The one exception that means "the input is wrong" rather than "the program is wrong"."""

OUT_OF_MEMORY = "out of memory; use a lower resolution or a smaller mesh, or allow more memory"


class ClothsimError(ValueError):
    """Bad input or a missing resource. The message names the cause and the cure."""
