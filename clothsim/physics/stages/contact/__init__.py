"""Contact, as stages: the search for pairs, their impulses, solid shapes and the guard."""
