// Tensor cores through `mma.sync`, for float16 and float64 from compute capability 8.0. A warp
// keeps PART_ROWS × PART_COLUMNS sums. `cp.async` fills a ring of STAGES tiles, as they lie in
// memory, with zeros past every edge.

constexpr int CHUNK = 16 / sizeof(Input);
constexpr int SLICES = TILE_K / SLICE_K;  // SLICE_K is an instruction's depth.
constexpr int LEFT_SIZE = LEFT_ALONG_K ? TILE_ROWS * (TILE_K + SKEW) : TILE_K * (TILE_ROWS + SKEW);
constexpr int STAGE_SIZE =
    LEFT_SIZE + (RIGHT_ALONG_K ? TILE_COLUMNS * (TILE_K + SKEW) : TILE_K * (TILE_COLUMNS + SKEW));
static_assert(STAGES * STAGE_SIZE * sizeof(Input) <= SHARED_BYTES, "the ring fits");
Input* const ring = (Input*)shared.data.ptr;

int first_row, first_column;
locate(blockIdx.x, first_row, first_column);

auto copy_side = [&](auto side, int first, int step, Input* tile, bool whole) {
    using Side = decltype(side);
    constexpr int LENGTH = Side::ALONG_K ? TILE_K : Side::WIDTH;
    constexpr int LINES = Side::ALONG_K ? Side::WIDTH : TILE_K;
    constexpr int LINES_AT_ONCE = THREADS / (LENGTH / CHUNK);
    const int own_line = threadIdx.x / (LENGTH / CHUNK), own_offset = threadIdx.x % (LENGTH / CHUNK) * CHUNK;
    const int line = own_line + (Side::ALONG_K ? first : step * TILE_K);
    const int offset = own_offset + (Side::ALONG_K ? step * TILE_K : first);
    const int lines_left = (Side::ALONG_K ? side.extent : depth) - line;
    const int bytes = min(max((Side::ALONG_K ? depth : side.extent) - offset, 0), CHUNK) * sizeof(Input);
    const Input* source = side.data + line * side.pitch + offset;
    const unsigned target = __cvta_generic_to_shared(tile + own_line * (LENGTH + SKEW) + own_offset);
    #pragma unroll
    for (int i = 0; i < LINES; i += LINES_AT_ONCE)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :: "r"(target + i * (LENGTH + SKEW) * (int)sizeof(Input)),
                        "l"(source + i * side.pitch), "r"(whole ? 16 : i < lines_left ? bytes : 0));
};
auto copy = [&](int step, int stage, bool whole) {
    if (whole || step < steps) {
        copy_side(left, first_row, step, ring + stage * STAGE_SIZE, whole);
        copy_side(right, first_column, step, ring + stage * STAGE_SIZE + LEFT_SIZE, whole);
    }
    asm volatile("cp.async.commit_group;");
};
auto await_stage = [&]() {
    asm volatile("cp.async.wait_group %0;" :: "n"(STAGES - 2) : "memory");
    __syncthreads();
};

constexpr int WARPS_ACROSS = TILE_COLUMNS / PART_COLUMNS;
const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
const int own_row = warp / WARPS_ACROSS * PART_ROWS, own_column = warp % WARPS_ACROSS * PART_COLUMNS;

// A fragment is a thread's share of 16 × SLICE_K values: one left operand, or two right ones.
#if HALF_PRECISION
struct Fragment { unsigned at[4]; };
auto load_fragment = [&](auto side, const Input* tile, int across, int k, Fragment& f) {
    using Side = decltype(side);
    across += lane / 8 % 2 * 8;
    k += lane / 16 * 8;
    if (Side::ALONG_K)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.at[0]), "=r"(f.at[1]), "=r"(f.at[2]), "=r"(f.at[3])
                     : "r"((unsigned)__cvta_generic_to_shared(tile + (across + lane % 8) * (TILE_K + SKEW) + k)));
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(f.at[0]), "=r"(f.at[1]), "=r"(f.at[2]), "=r"(f.at[3])
                     : "r"((unsigned)__cvta_generic_to_shared(tile + (k + lane % 8) * (Side::WIDTH + SKEW) + across)));
};
auto multiply = [&](Sum (&sum)[4], const Fragment& x, const Fragment& y, int which) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                 : "r"(x.at[0]), "r"(x.at[1]), "r"(x.at[2]), "r"(x.at[3]), "r"(y.at[which]), "r"(y.at[which + 2]));
};
#else
struct Fragment { double at[SLICE_K / 2]; };
auto load_fragment = [&](auto side, const Input* tile, int across, int k, Fragment& f) {
    using Side = decltype(side);
    #pragma unroll
    for (int i = 0; i < SLICE_K / 2; ++i) {
        const int own = across + lane / 4 + i % 2 * 8, own_k = k + lane % 4 + i / 2 * 4;
        f.at[i] = tile[Side::ALONG_K ? own * (TILE_K + SKEW) + own_k : own_k * (Side::WIDTH + SKEW) + own];
    }
};
auto multiply = [&](Sum (&sum)[4], const Fragment& x, const Fragment& y, int which) {
#if SLICE_K == 8
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
                 : "d"(x.at[0]), "d"(x.at[1]), "d"(x.at[2]), "d"(x.at[3]), "d"(y.at[which]), "d"(y.at[which + 2]));
#else
    #pragma unroll
    for (int i = 0; i < 2; ++i)
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+d"(sum[2 * i]), "+d"(sum[2 * i + 1]) : "d"(x.at[i]), "d"(y.at[which]));
#endif
};
#endif

Sum sums[PART_ROWS / 16][PART_COLUMNS / 8][4] = {};
Fragment lefts[2][PART_ROWS / 16], rights[2][PART_COLUMNS / 16];
auto read = [&](int stage, int slice) {
    const Input* tile = ring + stage * STAGE_SIZE;
    #pragma unroll
    for (int i = 0; i < PART_ROWS / 16; ++i)
        load_fragment(left, tile, own_row + 16 * i, slice * SLICE_K, lefts[slice % 2][i]);
    #pragma unroll
    for (int j = 0; j < PART_COLUMNS / 16; ++j)
        load_fragment(right, tile + LEFT_SIZE, own_column + 16 * j, slice * SLICE_K, rights[slice % 2][j]);
};

#pragma unroll
for (int stage = 0; stage < STAGES - 1; ++stage) copy(stage, stage, false);
await_stage();
read(0, 0);

int stage = 0, free_stage = STAGES - 1;
auto take_step = [&](int step, bool whole) {
    #pragma unroll
    for (int slice = 0; slice < SLICES; ++slice) {
        if (slice == SLICES - 1) {
            await_stage();
            free_stage = stage;
            stage = stage + 1 == STAGES ? 0 : stage + 1;
        }
        read(stage, (slice + 1) % SLICES);
        #pragma unroll
        for (int i = 0; i < PART_ROWS / 16; ++i) {
            #pragma unroll
            for (int j = 0; j < PART_COLUMNS / 8; ++j)
                multiply(sums[i][j], lefts[slice % 2][i], rights[slice % 2][j / 2], j % 2);
        }
        if (slice == 0) copy(step + STAGES - 1, free_stage, whole);
    }
};

// Steps whose copies touch no edge run without predicates.
const bool inside = first_row + TILE_ROWS <= rows && first_column + TILE_COLUMNS <= columns;
const int whole_steps = inside ? depth / TILE_K - (STAGES - 1) : 0;
int step = 0;
#pragma unroll 1
for (; step < whole_steps; ++step) take_step(step, true);
#pragma unroll 1
for (; step < steps; ++step) take_step(step, false);

struct alignas(2 * sizeof(Output)) Pair { Output first, second; };
#pragma unroll
for (int i = 0; i < PART_ROWS / 8; ++i) {
    const int row = first_row + own_row + 8 * i + lane / 4;
    if (row >= rows) continue;
    #pragma unroll
    for (int j = 0; j < PART_COLUMNS / 8; ++j) {
        const int column = first_column + own_column + 8 * j + lane % 4 * 2;
        const Pair pair = {Output(sums[i / 2][j][i % 2 * 2]), Output(sums[i / 2][j][i % 2 * 2 + 1])};
        Output* target = c.data + row * out_pitch + column;
        if (column + 1 < columns) *(Pair*)target = pair;
        else if (column < columns) *target = pair.first;
    }
}
