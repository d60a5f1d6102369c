// Hopper's asynchronous tensor cores, for float16. A block stays on its multiprocessor and takes
// tile after tile. Its last warp has the copy engine fill a ring of STAGES tiles, with zeros past
// every edge; each group of four other warps multiplies 64 rows straight from shared memory.

constexpr int PANEL = 64 * 64 * 2;  // bytes in one copy: 64 swizzled lines of 128
constexpr int LEFT_BYTES = TILE_ROWS / 64 * PANEL, STAGE_BYTES = LEFT_BYTES + TILE_COLUMNS / 64 * PANEL;
constexpr int MULTIPLYING_WARPS = TILE_ROWS / 16;
constexpr int OUT_PITCH = 64 + 8;
static_assert(TILE_K == 64, "a line of a panel is one step deep");
static_assert(1024 + STAGES * STAGE_BYTES <= SHARED_BYTES, "the ring fits");

__shared__ __align__(16) Output turned[MULTIPLYING_WARPS][16 * OUT_PITCH];
__shared__ unsigned long long barriers[2][STAGES];
const unsigned filled = __cvta_generic_to_shared(barriers[0]), emptied = __cvta_generic_to_shared(barriers[1]);
const unsigned ring = ((unsigned)__cvta_generic_to_shared(shared.data.ptr) + 1023) & ~1023u;
const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0), lane = threadIdx.x % 32;

if (threadIdx.x < STAGES) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(filled + 8 * threadIdx.x));
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" :: "r"(emptied + 8 * threadIdx.x), "n"(MULTIPLYING_WARPS));
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}
__syncthreads();

auto await = [&](unsigned barrier, int parity) {
    unsigned done;
    do {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                     : "=r"(done) : "r"(barrier), "r"(parity) : "memory");
    } while (!done);
};
int stage = 0, lap = 0;
auto advance = [&]() {
    if (++stage == STAGES) stage = 0, lap ^= 1;
};

if (warp == MULTIPLYING_WARPS) {
    if (lane) return;
    auto copy = [&](auto side, const void* map, int first, int k, unsigned target) {
        using Side = decltype(side);
        #pragma unroll
        for (int panel = 0; panel < Side::WIDTH / 64; ++panel) {
            const int across = first + 64 * panel;
            asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                         "[%0], [%1, {%2, %3}], [%4];"
                         :: "r"(target + panel * PANEL), "l"(map), "r"(Side::ALONG_K ? k : across),
                            "r"(Side::ALONG_K ? across : k), "r"(filled + 8 * stage) : "memory");
        }
    };
    // The copy engine caches descriptions by address, and this one may have held another.
    for (int map = 0; map < 2; ++map)
        asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" :: "l"(maps.data + 128 * map) : "memory");
    for (int tile = blockIdx.x; tile < tiles_down * tiles_across; tile += gridDim.x) {
        int first_row, first_column;
        locate(tile, first_row, first_column);
        for (int step = 0; step < steps; ++step, advance()) {
            await(emptied + 8 * stage, lap ^ 1);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                         :: "r"(filled + 8 * stage), "n"(STAGE_BYTES) : "memory");
            copy(left, maps.data + 128, first_row, step * TILE_K, ring + stage * STAGE_BYTES);
            copy(right, maps.data, first_column, step * TILE_K, ring + stage * STAGE_BYTES + LEFT_BYTES);
        }
    }
    return;
}

// Sixteen values of k in a tile: the address, the bytes between panels and between groups of
// eight lines, and the 128-byte swizzle.
auto describe = [&](auto side, unsigned tile, int slice) {
    const unsigned address = tile + slice * (decltype(side)::ALONG_K ? 32 : 2048);
    return (address & 0x3FFFF) >> 4 | (PANEL >> 4) << 16 | (1024ull >> 4) << 32 | 1ull << 62;
};
auto release = [&](int finished) {
    if (lane == 0) asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" :: "r"(emptied + 8 * finished) : "memory");
};

float sums[TILE_COLUMNS / 2];
for (int tile = blockIdx.x; tile < tiles_down * tiles_across; tile += gridDim.x) {
    int previous = 0;
    #pragma unroll 1
    for (int step = 0; step < steps; ++step, previous = stage, advance()) {
        await(filled + 8 * stage, lap);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        #pragma unroll
        for (int slice = 0; slice < TILE_K / 16; ++slice)
            WGMMA(describe(left, ring + stage * STAGE_BYTES + warp / 4 * PANEL, slice),
                  describe(right, ring + stage * STAGE_BYTES + LEFT_BYTES, slice), step | slice);
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (step) release(previous);
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    #pragma unroll
    for (int i = 0; i < TILE_COLUMNS / 2; ++i) asm volatile("" : "+f"(sums[i]) :: "memory");
    release(previous);

    // Through shared memory, 64 columns at a time, so that each thread stores 16 bytes.
    int first_row, first_column;
    locate(tile, first_row, first_column);
    #pragma unroll
    for (int panel = 0; panel < TILE_COLUMNS / 64; ++panel) {
        __syncwarp();
        #pragma unroll
        for (int pair = 0; pair < 16; ++pair) {
            unsigned packed;
            asm("cvt.rn.f16x2.f32 %0, %1, %2;"
                : "=r"(packed) : "f"(sums[32 * panel + 2 * pair + 1]), "f"(sums[32 * panel + 2 * pair]));
            *(unsigned*)&turned[warp][(lane / 4 + pair % 2 * 8) * OUT_PITCH + pair / 2 * 8 + lane % 4 * 2] = packed;
        }
        __syncwarp();
        #pragma unroll
        for (int line = 0; line < 16; line += 4) {
            const int row = first_row + 16 * warp + line + lane / 8;
            const int column = first_column + 64 * panel + lane % 8 * 8;
            const Output* source = &turned[warp][(line + lane / 8) * OUT_PITCH + lane % 8 * 8];
            Output* target = c.data + row * out_pitch + column;
            if (row >= rows) continue;
            if (column + 8 <= columns) {
                *(uint4*)target = *(const uint4*)source;
            } else {
                #pragma unroll 1
                for (int i = 0; i < columns - column; ++i) target[i] = source[i];
            }
        }
    }
}
