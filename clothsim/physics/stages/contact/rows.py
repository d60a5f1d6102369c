"""The rows of contact's tables."""

# `nodes`
NODE_REST = 0  # m
NODE_SKIN = 3  # m: half the cloth's thickness; 0 on a collider
NODE_RADIUS = 4  # m of solid around the node: a sphere is one node and a capsule two
NODE_SKIN_SHARE = 5  # of the other side's skin, that pairs with this node keep
NODE_GRIP = 6  # √μ, so that a contact's μ is a product
NODE_ROWS = 7

# `node_labels`
LABEL_BODY = 0  # which cloth or collider
LABEL_SEWN = 1  # 1 or 0
LABEL_ORIGIN = 2  # shared by the copies that cuts have made of a vertex, and by nothing else
LABEL_ROWS = 3

# `motion`, for each node
MOTION_WARM = 0  # m/s that contact added in the last substep
MOTION_STEP = 3  # m/s at which the node is about to move; unlike velocity, includes push-out
MOTION_MARK = 6  # m: its place at the last search
MOTION_DRIFT = 9  # m that the search expected it to move
MOTION_ROWS = 12

# `tallies`, for each node. Integer sums do not depend on the order of their terms, so atomics on
# them repeat bit for bit.
TALLY_LOAD = 0  # the sum of its weights in active pairs
TALLY_KICK = 1  # change of velocity
TALLY_CUT = 4  # the share of its step that the guard takes away
TALLY_CARRY_UP = 5  # the largest velocity, along each axis, of the colliders that it must follow
TALLY_CARRY_DOWN = 8  # the same against each axis
TALLY_ROWS = 11
UNITS = 4194304.0  # 2²²: integers to 1, or to 1 m/s

# `solids`: every shape but a mesh is a box with a radius, in the frame of four marker nodes.
SOLID_LOW = 0  # m
SOLID_HIGH = 3  # m
SOLID_RADIUS = 6  # m
SOLID_GRIP = 7
SOLID_ROWS = 8

# `primitives`: triangles, and a solid's edges and corners, in the tree's order. Each vertex and
# edge belongs to one primitive, so that each pair is found once.
PRIMITIVE_NODES = 0
PRIMITIVE_IS_FACE = 3
PRIMITIVE_VERTEX_COUNT = 4
PRIMITIVE_VERTICES = 5
PRIMITIVE_EDGE_COUNT = 8
PRIMITIVE_EDGE_STARTS = 9
PRIMITIVE_EDGE_ENDS = 12
PRIMITIVE_ROWS = 15

# `boxes`: one for each primitive, then each level of the tree.
BOX_LOW = 0
BOX_HIGH = 3
BRANCH_BITS = 3
BRANCHES = 8

# `facets`, for each primitive
FACET_START = 0  # m: its centre at the search, then its unit normal
FACET_END = 6  # the same at the horizon
FACET_REST = 12  # m: its centre at rest
FACET_ALONE = 15  # m², squared: at rest, every centre of its cloth this near is a neighbour's
FACET_BODY = 16
FACET_ROWS = 17

# `pair_keys`: the four nodes of a vertex and a triangle, or of two edges. `kept_keys` is alike.
KEY_IS_EDGES = 4
KEY_ROWS = 5

# `pairs`. `kept_impulses` holds the first IMPULSE_ROWS.
PAIR_PUSH = 0  # N·s along the normal
PAIR_RUB = 1  # N·s of friction
IMPULSE_ROWS = 4
PAIR_REACH = 4  # m that the pair keeps clear
PAIR_RADIUS = 5  # m
PAIR_FRICTION = 6
PAIR_CLEARANCE = 7  # m, at least, between the two surfaces
PAIR_ACTIVE = 8  # 1 or 0
PAIR_NORMAL = 9  # towards the first side
PAIR_WEIGHTS = 12  # of nodes 1 to 3 in the vector from the second side to the first
PAIR_VELOCITY = 15  # m/s of the first side, relative to the second
PAIR_ROWS = 18

# `counters`
PAIR_COUNT = 0
NEAR_COUNT = 1  # pairs of primitives whose boxes overlap
OLD_COUNT = 2  # pairs that the search under way replaces
KEPT_COUNT = 3
SEARCH_WANTED = 4
SEARCH_GATE = 5  # EVERYTHING during a search, otherwise 0
PAIR_PEAK = 6  # in this frame; past the capacity, the frame must be done again
NEAR_PEAK = 7
CONTACT_COUNT = 8
SEARCH_COUNT = 9
START_COUNT = 10
FASTEST = 11
STEP_LOW = 12  # the range of the vertices' steps, along each axis
STEP_HIGH = 15
COUNTER_ROWS = 18
EVERYTHING = 2147483647

# `start_state` begins like `current`.
START_WARM = 9
START_ROWS = 12

# `progress`
AGE = 0  # s from the last search to the next check
HORIZON = 1  # s ahead that the search looked
TOP_SPEED = 2  # m/s at the last check
TIME_LEFT = 3  # s from the next check to the end of the frame
PROGRESS_ROWS = 4
