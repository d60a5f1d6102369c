"""The mannequin's form, skeleton and clips. It stands on y = 0 and faces +Z, so its left is +X."""
