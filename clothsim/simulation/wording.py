"""What the commands and the window say about crossings."""


def crossings_named(count: int) -> str:
    return f"{count:,} crossing{'s' * (count != 1)}"


def starts_crossed(count: int) -> str:
    """In lower case, so that it can follow "clothsim:"."""
    where = "where it passes through cloth or a collider"
    cure = f"{'it' if count == 1 else 'they'} will be drawn apart"
    return f"the cloth starts with {crossings_named(count)}, {where}; {cure}"
