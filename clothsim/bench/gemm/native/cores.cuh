// Fused multiply-adds on any CUDA device. A thread keeps PART_ROWS × PART_COLUMNS sums in
// registers. While one half of shared memory is multiplied, the next tiles travel through
// registers, where they are converted and turned, into the other half.

struct alignas(4 * sizeof(Input)) Inputs { Input at[4]; };
struct alignas(16) Sums { Sum at[4]; };

constexpr int LEFT_LOADS = TILE_ROWS * TILE_K / 4 / THREADS;
constexpr int RIGHT_LOADS = TILE_COLUMNS * TILE_K / 4 / THREADS;
static_assert(LEFT_LOADS > 0 && RIGHT_LOADS > 0, "every thread loads from both factors");
const auto left_tiles = (Sum (*)[TILE_K * (TILE_ROWS + SKEW)])shared.data.ptr;
const auto right_tiles = (Sum (*)[TILE_K * (TILE_COLUMNS + SKEW)])(left_tiles + 2);

int first_row, first_column;
locate(blockIdx.x, first_row, first_column);

// Where in its tile a thread's load number `load` lies.
auto place = [&](auto side, int load, int& across, int& k) {
    using Side = decltype(side);
    constexpr int PER_LINE = (Side::ALONG_K ? TILE_K : Side::WIDTH) / 4;
    const int line = threadIdx.x / PER_LINE + load * (THREADS / PER_LINE);
    const int offset = threadIdx.x % PER_LINE * 4;
    across = Side::ALONG_K ? line : offset;
    k = Side::ALONG_K ? offset : line;
};

// The ragged end of k is summed first, so that the main loop has no predicate. Loads past the
// other edges are moved inside: they feed only sums that are never stored.
auto begin = [&](auto side, int first, auto& sources, auto& loaded) {
    using Side = decltype(side);
    const int last_step = (steps - 1) * TILE_K;
    #pragma unroll
    for (int load = 0; load < sizeof(loaded) / sizeof(Inputs); ++load) {
        int across, k;
        place(side, load, across, k);
        across = min(first + across, Side::ALONG_K ? side.extent - 1 : (side.extent - 1) & ~3);
        sources[load] = side.data + (Side::ALONG_K ? across * side.pitch + k : k * side.pitch + across);
        const Input* source = sources[load] + last_step * (Side::ALONG_K ? 1 : side.pitch);
        #pragma unroll
        for (int i = 0; i < 4; ++i)
            loaded[load].at[i] = last_step + k + (Side::ALONG_K ? i : 0) < depth ? source[i] : Input(0.0f);
    }
};
auto fetch = [&](auto side, auto& sources, auto& loaded) {
    #pragma unroll
    for (int load = 0; load < sizeof(loaded) / sizeof(Inputs); ++load) {
        loaded[load] = *(const Inputs*)sources[load];
        sources[load] += TILE_K * (decltype(side)::ALONG_K ? 1 : side.pitch);
    }
};
auto stash = [&](auto side, auto& loaded, Sum* tile) {
    using Side = decltype(side);
    #pragma unroll
    for (int load = 0; load < sizeof(loaded) / sizeof(Inputs); ++load) {
        int across, k;
        place(side, load, across, k);
        Sum* target = tile + k * (Side::WIDTH + SKEW) + across;
        Sums converted;
        #pragma unroll
        for (int i = 0; i < 4; ++i) {
            converted.at[i] = Sum(loaded[load].at[i]);
            if (Side::ALONG_K) target[i * (Side::WIDTH + SKEW)] = converted.at[i];
        }
        if (!Side::ALONG_K) *(Sums*)target = converted;
    }
};

// A warp is 4 × 8 threads, zigzagged so that neighbours read the same 16 bytes. A thread's part
// is made of 4 × 4 squares, a warp's width apart.
constexpr int WARPS_ACROSS = TILE_COLUMNS / (8 * PART_COLUMNS);
const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
const int own_row = warp / WARPS_ACROSS * 4 * PART_ROWS + (lane / 16 * 2 + lane % 2) * 4;
const int own_column = warp % WARPS_ACROSS * 8 * PART_COLUMNS + lane / 2 % 8 * 4;

Sum sums[PART_ROWS][PART_COLUMNS] = {};
Sums lefts[2][PART_ROWS / 4], rights[2][PART_COLUMNS / 4];
auto read = [&](int half, int k) {
    #pragma unroll
    for (int i = 0; i < PART_ROWS / 4; ++i)
        lefts[k % 2][i] = *(const Sums*)&left_tiles[half][k * (TILE_ROWS + SKEW) + own_row + 16 * i];
    #pragma unroll
    for (int j = 0; j < PART_COLUMNS / 4; ++j)
        rights[k % 2][j] = *(const Sums*)&right_tiles[half][k * (TILE_COLUMNS + SKEW) + own_column + 32 * j];
};
auto multiply = [&](int k) {
    #pragma unroll
    for (int j = 0; j < PART_COLUMNS; ++j) {
        #pragma unroll
        for (int turn = 0; turn < PART_ROWS; ++turn) {
            // Back and forth, so that each instruction reuses an operand of the one before.
            const int i = j % 2 ? turn : PART_ROWS - 1 - turn;
            sums[i][j] += lefts[k % 2][i / 4].at[i % 4] * rights[k % 2][j / 4].at[j % 4];
        }
    }
};

const Input *left_sources[LEFT_LOADS], *right_sources[RIGHT_LOADS];
Inputs left_loaded[LEFT_LOADS], right_loaded[RIGHT_LOADS];
begin(left, first_row, left_sources, left_loaded);
begin(right, first_column, right_sources, right_loaded);
stash(left, left_loaded, left_tiles[0]);
stash(right, right_loaded, right_tiles[0]);
__syncthreads();
read(0, 0);

int half = 0;
#pragma unroll 1
for (int remaining = steps - 1; remaining >= 0; --remaining) {
    if (remaining) {
        fetch(left, left_sources, left_loaded);
        fetch(right, right_sources, right_loaded);
    }
    #pragma unroll
    for (int k = 0; k < TILE_K; ++k) {
        if (k == TILE_K - 1) {
            half ^= 1;
            stash(left, left_loaded, left_tiles[half]);
            stash(right, right_loaded, right_tiles[half]);
            __syncthreads();
        }
        read(half, (k + 1) % TILE_K);
        multiply(k);
    }
}

// One at a time: a vector store would tie four sums to neighbouring registers, whose banks collide
// with their operands' in the main loop.
#pragma unroll
for (int i = 0; i < PART_ROWS; ++i) {
    const int row = first_row + own_row + i / 4 * 16 + i % 4;
    if (row >= rows) continue;
    #pragma unroll
    for (int j = 0; j < PART_COLUMNS; j += 4) {
        const int column = first_column + own_column + 8 * j;
        Output* target = c.data + row * out_pitch + column;
        #pragma unroll
        for (int each = 0; each < 4; ++each)
            if (column + each < columns) target[each] = Output(sums[i][j + each]);
    }
}
