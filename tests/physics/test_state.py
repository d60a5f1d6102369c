import numpy as np

from clothsim import Snapshot
from clothsim.physics.state import State, contact_kinds, with_contact_forces


def test_contacts_with_cloth_are_told_from_those_with_a_collider():
    kicks, still = np.zeros((10, 3)), np.zeros((8, 3))
    kicks[6] = 1
    pairs = np.array([[0, 1, 2, 3, 0], [4, 8, 9, 9, 0]])
    kinds = contact_kinds(
        Snapshot(0, still, still, {"contact_accelerations": kicks, "pair_keys": pairs})
    )
    assert kinds.tolist() == [2, 2, 2, 2, 1, 0, 1, 0]


def test_the_impulses_of_an_older_snapshot_resume_as_forces():
    still, keys = np.zeros((4, 3)), np.array([[0, 1, 2, 3, 0]])
    kicks, impulses = np.arange(12.0).reshape(4, 3), np.array([[4.0, 3, 2, 1]])
    hidden = {"contact_kicks": kicks, "pair_keys": keys, "pair_impulses": impulses}
    state = State.of(with_contact_forces(Snapshot(0, still, still, hidden), 0.5), 4, still[:0])
    assert np.array_equal(state.warm.T, np.hstack([2 * kicks, still]))
    assert np.array_equal(state.keys.T, keys)
    assert np.array_equal(state.impulses.T, 2 * impulses)


def test_a_snapshot_without_usable_impulses_is_left_as_it_is():
    still = np.zeros((4, 3))
    for hidden in (None, {"contact_kicks": np.ones(3), "pair_impulses": np.ones((1, 4))}):
        snapshot = Snapshot(0, still, still, hidden)
        assert with_contact_forces(snapshot, 0.5) is snapshot
