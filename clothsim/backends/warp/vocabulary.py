"""The stages' dialect in Warp.

Loads and stores are native: Warp's own indexing handles strides and negative indices in 64 bits,
which costs instructions on a GPU and stops the CPU's loops from vectorising.
"""

from typing import Any

import warp as wp

Table: Any = wp.array2d[wp.float32]
IndexTable: Any = wp.array2d[wp.int32]

_PLACE = "auto* place = table.data + (row * table.shape[1] + index); int stride = table.shape[1];"


@wp.func_native(_PLACE + "return *place;")
def load(table: Table, row: int, index: int) -> float: ...


@wp.func_native(_PLACE + "return *place;")
def load_index(table: IndexTable, row: int, index: int) -> int: ...


@wp.func_native(_PLACE + "return wp::vec3(place[0], place[stride], place[2 * stride]);")
def load_vector(table: Table, row: int, index: int) -> wp.vec3: ...


@wp.func_native("return table.data[row];")
def setting(table: Table, row: int) -> float: ...


@wp.func_native(_PLACE + "*place = value;")
def store(table: Table, row: int, index: int, value: float): ...


@wp.func_native(
    _PLACE + "place[0] = value[0]; place[stride] = value[1]; place[2 * stride] = value[2];"
)
def store_vector(table: Table, row: int, index: int, value: wp.vec3): ...


@wp.func_native("""
#ifdef __CUDA_ARCH__
    return rsqrtf(value);
#else
    return 1.0f / __builtin_elementwise_sqrt(value);
#endif
""")
def inverse_root(value: float) -> float: ...


@wp.func_native("""
#ifdef __CUDA_ARCH__
    return sqrtf(value);
#else
    return __builtin_elementwise_sqrt(value);
#endif
""")
def root(value: float) -> float: ...


@wp.func_native("return a < b ? a : b;")
def minimum(a: float, b: float) -> float: ...


@wp.func_native("return a > b ? a : b;")
def maximum(a: float, b: float) -> float: ...


@wp.func_native("return a & b;")
def both(a: bool, b: bool) -> bool: ...


# The library's atan2 branches. This is a least-squares fit on [0, 1], good to float32's last bit.
@wp.func_native("""
    float run = x < 0.0f ? -x : x, rise = y < 0.0f ? -y : y;
    bool steep = rise > run;
    float ratio = (steep ? run : rise) / ((steep ? rise : run) + 1e-37f), s = ratio * ratio;
    float low = (-0.3333317195f + 0.1999420057f * s) + (-0.1421441282f + 0.1067880454f * s) * (s * s);
    float high = (-0.07578719489f + 0.0435167322f * s) + (-0.01655107908f + 0.002965515994f * s) * (s * s);
    float angle = ratio + ratio * s * (low + high * ((s * s) * (s * s)));
    angle = steep ? 1.57079632679f - angle : angle;
    angle = x < 0.0f ? 3.14159265359f - angle : angle;
    return y < 0.0f ? -angle : angle;
""")
def arctangent(y: float, x: float) -> float: ...


@wp.func
def where(mask: bool, chosen: float, otherwise: float) -> float:
    return wp.where(mask, chosen, otherwise)


@wp.func
def where(mask: bool, chosen: int, otherwise: int) -> int:  # noqa: F811
    return wp.where(mask, chosen, otherwise)


@wp.func
def where(mask: bool, chosen: wp.vec3, otherwise: wp.vec3) -> wp.vec3:  # noqa: F811
    # Choosing a whole vector at once leaves code that the CPU's vectoriser gives up on.
    return wp.vec3(
        wp.where(mask, chosen[0], otherwise[0]),
        wp.where(mask, chosen[1], otherwise[1]),
        wp.where(mask, chosen[2], otherwise[2]),
    )


@wp.func
def shifted(index: int, offset: int) -> int:
    return index + offset


@wp.func
def number(index: int) -> int:
    return index


@wp.func
def real(value: int) -> float:
    return float(value)


@wp.func
def anywhere(mask: bool) -> bool:
    return mask


most = number
vector = wp.vec3
dot = wp.dot
cross = wp.cross
sine = wp.sin
