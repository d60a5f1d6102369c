"""Holds the vertices of a seam's finer side, between two stitches, on the edge across from them."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.constraints import revise
from clothsim.physics.stages.dialect import (
    Index,
    Scalar,
    Vector,
    dot,
    load,
    load_index,
    load_vector,
    most,
    setting,
    vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data
from clothsim.physics.stages.seams import CLOSING

REACH = 0.4  # of the edge's length; a vertex farther from its place belongs to an open seam


def stitch_mobility(data: Data, row: Index, gap: Index) -> Scalar:
    """1/kg, of the two vertices at one end of a gap together."""
    own = load(data.inverse_mass, 0, load_index(data.gaps, row, gap))
    twin = load(data.inverse_mass, 0, load_index(data.gaps, row + layout.GAP_TWIN, gap))
    return own * twin / (own + twin + 1e-12)


def push_stitch(data: Data, row: Index, gap: Index, change: Vector) -> None:
    own = load_index(data.gaps, row, gap)
    twin = load_index(data.gaps, row + layout.GAP_TWIN, gap)
    own_velocity = load_vector(data.following, layout.VELOCITY, own)
    twin_velocity = load_vector(data.following, layout.VELOCITY, twin)
    revise(data, own, own_velocity + change)
    revise(data, twin, twin_velocity + change)


@stage(
    reads="current following gap_members gap_shares gaps inverse_mass settings", writes="following"
)
def close_gaps(gap: Index, data: Data) -> None:
    """The stitches at its ends take the opposite impulse. Its vertices go at once (Jacobi)."""
    start = load_index(data.gaps, layout.GAP_START, gap)
    end = load_index(data.gaps, layout.GAP_END, gap)
    first = load_index(data.gaps, layout.GAP_FIRST, gap)
    count = load_index(data.gaps, layout.GAP_COUNT, gap)
    rate = CLOSING / setting(data.settings, layout.SUBSTEP_SECONDS)
    origin = load_vector(data.current, layout.POSITION, start)
    edge = load_vector(data.current, layout.POSITION, end) - origin
    start_velocity = load_vector(data.following, layout.VELOCITY, start)
    end_velocity = load_vector(data.following, layout.VELOCITY, end)
    start_mobility = stitch_mobility(data, layout.GAP_START, gap)
    end_mobility = stitch_mobility(data, layout.GAP_END, gap)
    on_start = vector(0.0, 0.0, 0.0)
    on_end = vector(0.0, 0.0, 0.0)
    for rank in range(most(count)):
        member = first + where(rank < count, rank, 0)
        vertex = load_index(data.gap_members, 0, member)
        share = load(data.gap_shares, 0, member)
        rest = 1.0 - share
        miss = edge * share - (load_vector(data.current, layout.POSITION, vertex) - origin)
        velocity = load_vector(data.following, layout.VELOCITY, vertex)
        wanted = start_velocity * rest + end_velocity * share + miss * rate
        mobility = load(data.inverse_mass, 0, vertex)
        ends = rest * rest * start_mobility + share * share * end_mobility
        gain = 1.0 / (mobility + load(data.gap_shares, 1, member) * ends + 1e-12)
        gain = where(dot(miss, miss) < REACH * REACH * dot(edge, edge), gain, 0.0)
        impulse = (wanted - velocity) * where(rank < count, gain, 0.0)
        revise(data, vertex, velocity + impulse * mobility)
        on_start = on_start - impulse * rest
        on_end = on_end - impulse * share
    push_stitch(data, layout.GAP_START, gap, on_start * start_mobility)
    push_stitch(data, layout.GAP_END, gap, on_end * end_mobility)
