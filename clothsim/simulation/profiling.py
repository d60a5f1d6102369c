"""Where a frame's time goes."""

from collections.abc import Sequence

from clothsim.physics.plan import Plan


def shared_out(total: float, plan: Plan, seconds: Sequence[float]) -> dict[str, float]:
    """The ms of each part of a frame that took `total` seconds.

    Timing a launch alone adds to it, so the `seconds` of each only share out the real time.
    """
    parts: dict[str, float] = {}
    scale = 1000 * total / sum(seconds)
    for (launch, _), taken in zip(plan.launches(), seconds, strict=True):
        part = plan.part_of(launch)
        parts[part] = parts.get(part, 0) + scale * taken
    return parts
