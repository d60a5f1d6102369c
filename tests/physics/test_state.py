import numpy as np

from clothsim import Snapshot
from clothsim.physics.state import contact_kinds


def test_contacts_with_cloth_are_told_from_those_with_a_collider():
    kicks, still = np.zeros((10, 3)), np.zeros((8, 3))
    kicks[6] = 1
    pairs = np.array([[0, 1, 2, 3, 0], [4, 8, 9, 9, 0]])
    kinds = contact_kinds(
        Snapshot(0, still, still, {"contact_accelerations": kicks, "pair_keys": pairs})
    )
    assert kinds.tolist() == [2, 2, 2, 2, 1, 0, 1, 0]
