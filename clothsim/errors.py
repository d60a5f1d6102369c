"""The one exception that means "the input is wrong" rather than "the program is wrong"."""


class ClothsimError(ValueError):
    """Bad input or a missing resource. The message names the cause and the cure."""
