// The body of `advance_patch` in `fused_shell.py`, which explains it. Sizes are in `patches.py`.

extern __shared__ float4 memory[];
const int size = sums.shape[1], reach = vertices.shape[1], listed = triangles.shape[1];
float4* const kept_constants = memory;  // (CONSTANT_QUADS, kept)
float* const states = (float*)(memory + CONSTANT_QUADS * kept);  // (reach, STATE_WORDS)
float* const forces = states + STATE_WORDS * reach;  // (listed, FORCE_WORDS), then a zero vector
const int* const own_vertices = vertices.data + blockIdx.x * reach;
const int4* const own_triangles = (const int4*)triangles.data + blockIdx.x * listed;

// A table of one column, so that a stage's item 0 reads consecutive words.
const auto point = [](auto& table, const void* words) { table.address = (wp::uint64)words, table.width = 1; };
const auto read = [](const auto& table, int row, int index) {
    return __ldg((const float*)table.address + row * table.width + index);
};

// The rows that every substep needs, and the six corners as 16-bit places in `states`.
constexpr int SHAPES = SHAPE_AREA, MATERIALS = MATERIAL_INVERSE_DENSITY, CORNERS = SHAPES + MATERIALS;
const auto read_constants = [&](int place, float* words) {
    const int4 entry = __ldg(own_triangles + place);
    #pragma unroll
    for (int row = 0; row < SHAPES; ++row) words[row] = read(data.triangle_shapes, row, entry.x);
    #pragma unroll
    for (int row = 0; row < MATERIALS; ++row) words[SHAPES + row] = read(data.triangle_materials, row, entry.x);
    words[CORNERS] = __int_as_float(entry.y), words[CORNERS + 1] = __int_as_float(entry.z);
    words[CORNERS + 2] = __int_as_float(entry.w);
};

// No kernel writes these, so they load while the one before this still runs.
for (int place = threadIdx.x; place < kept; place += THREADS) {
    float words[4 * CONSTANT_QUADS];
    read_constants(place, words);
    #pragma unroll
    for (int quad = 0; quad < CONSTANT_QUADS; ++quad) {
        const float* from = words + 4 * quad;
        kept_constants[quad * kept + place] = make_float4(from[0], from[1], from[2], from[3]);
    }
}
const int vertex = threadIdx.x < size ? own_vertices[threadIdx.x] : -1;
const int4* const own_sum = (const int4*)sums.data + 2 * (blockIdx.x * size + (vertex < 0 ? 0 : threadIdx.x));
const int4 early_slots = __ldg(own_sum), late_slots = __ldg(own_sum + 1);
const float inverse_mass = read(data.inverse_mass, 0, max(vertex, 0));
const bool has_air = read(data.settings, AIR_DENSITY, 0) > 0.0f, has_gas = data.pressures.width == data.triangle_count;
if (threadIdx.x < 3) forces[FORCE_WORDS * listed + threadIdx.x] = 0.0f;
const int first_other = threadIdx.x < reach ? own_vertices[threadIdx.x] : -1;

AWAIT_PREVIOUS();
for (int place = threadIdx.x; place < reach; place += THREADS) {
    const int other = max(place == threadIdx.x ? first_other : own_vertices[place], 0);
    #pragma unroll
    for (int row = 0; row < STATE_WORDS; ++row) {
        states[STATE_WORDS * place + row] = ((const float*)data.current.address)[row * data.current.width + other];
    }
}
// Each substep that this engine ever runs has its own stamp.
const unsigned first_stamp = steps > 1 ? stamps.data[blockIdx.x] : 0;
__syncthreads();

// A letter is a vector and the stamp of its substep, in one atomic word, so it needs no fence. Two
// boxes a vertex suffice: no patch can get more than a substep ahead of one that it borders.
const auto box = [&](int step, int part, int sender) {
    return (float4*)mail.data + (2 * (step % 2) + part) * data.vertex_count + sender;
};
const auto send = [](float4* place, const float* value, unsigned stamp) {
    asm volatile("{ .reg .b64 low, high; .reg .b128 all; mov.b64 low, {%1, %2}; mov.b64 high, {%3, %4};"
                 "mov.b128 all, {low, high}; st.relaxed.gpu.global.b128 [%0], all; }"
                 :: "l"(place), "r"(__float_as_uint(value[0])), "r"(__float_as_uint(value[1])),
                    "r"(__float_as_uint(value[2])), "r"(stamp));
};
const auto receive = [](const float4* place, float* value, unsigned stamp) {
    uint4 letter;
    unsigned tries = 0;
    do {
        asm volatile("{ .reg .b64 low, high; .reg .b128 all; ld.relaxed.gpu.global.b128 all, [%4];"
                     "mov.b128 {low, high}, all; mov.b64 {%0, %1}, low; mov.b64 {%2, %3}, high; }"
                     : "=r"(letter.x), "=r"(letter.y), "=r"(letter.z), "=r"(letter.w) : "l"(place));
        if (++tries >> 25) __trap();  // After seconds: an error is better than a frozen desktop.
    } while (letter.w != stamp);
    value[0] = __uint_as_float(letter.x), value[1] = __uint_as_float(letter.y), value[2] = __uint_as_float(letter.z);
};

#pragma unroll 1
for (int step = 0; step < steps; ++step) {
    // The first `inner` triangles need no other patch, so they cover the letters' time on the way.
    #pragma unroll 1
    for (int first = 0; first < listed; first += THREADS) {
        if (step > 0 && first == inner) {
            for (int part = threadIdx.x; part < 2 * (reach - size); part += THREADS) {
                const int place = size + part / 2;
                receive(box(step, part % 2, __ldg(own_vertices + place)),
                        states + STATE_WORDS * place + (part % 2 ? VELOCITY : POSITION), first_stamp + step);
            }
            __syncthreads();
        }
        const int place = first + threadIdx.x;
        if (place >= listed) continue;
        float words[4 * CONSTANT_QUADS];
        if (place < kept) {
            #pragma unroll
            for (int quad = 0; quad < CONSTANT_QUADS; ++quad) {
                const float4 found = kept_constants[quad * kept + place];
                words[4 * quad] = found.x, words[4 * quad + 1] = found.y, words[4 * quad + 2] = found.z, words[4 * quad + 3] = found.w;
            }
        } else {
            read_constants(place, words);
        }
        int corners[6];
        float shapes[SHAPE_ROWS] = {}, materials[MATERIAL_ROWS] = {}, wind[3] = {}, pressure = 0.0f;
        #pragma unroll
        for (int row = 0; row < 6; ++row) corners[row] = __float_as_uint(words[CORNERS + row / 2]) >> 16 * (row % 2) & 0xFFFF;
        #pragma unroll
        for (int row = 0; row < SHAPES; ++row) shapes[row] = words[row];
        #pragma unroll
        for (int row = 0; row < MATERIALS; ++row) materials[row] = words[SHAPES + row];
        if (has_air || has_gas) {
            const int triangle = __ldg(&own_triangles[place].x);
            shapes[SHAPE_AREA] = read(data.triangle_shapes, SHAPE_AREA, triangle);
            materials[MATERIAL_INVERSE_DENSITY] = read(data.triangle_materials, MATERIAL_INVERSE_DENSITY, triangle);
            #pragma unroll
            for (int row = 0; row < 3; ++row) {
                wind[row] = ((const float*)data.triangle_winds.address)[row * data.triangle_count + triangle];
            }
            if (has_gas) pressure = read(data.pressures, 0, triangle);
        }
        auto own = data;
        own.triangle_count = 3;  // words from one corner's force to the next
        point(own.current, states), point(own.corners, corners), point(own.triangle_forces, forces + FORCE_WORDS * place);
        point(own.triangle_shapes, shapes), point(own.triangle_materials, materials);
        point(own.triangle_winds, wind), point(own.pressures, &pressure);
        SHELL_FORCES(0, own);
        if (has_gas) INFLATE(0, own);
    }
    __syncthreads();

    if (vertex >= 0) {
        const int packed[6] = {early_slots.x, early_slots.y, early_slots.z, early_slots.w, late_slots.x, late_slots.y};
        int slots[GATHER_WIDTH];
        #pragma unroll
        for (int slot = 0; slot < GATHER_WIDTH; ++slot) slots[slot] = unsigned(packed[slot / 2]) >> 16 * (slot % 2) & 0xFFFF;
        float crowd[3] = {};
        #pragma unroll 1
        for (int entry = late_slots.z; entry < late_slots.w; ++entry) {
            const float* force = forces + __ldg(extra_slots.data + entry);
            crowd[0] += force[0], crowd[1] += force[1], crowd[2] += force[2];
        }
        float* const state = states + STATE_WORDS * threadIdx.x;
        auto own = data;
        own.vertex_count = 1;
        point(own.current, state), point(own.following, state), point(own.inverse_mass, &inverse_mass);
        point(own.force_slots, slots), point(own.triangle_forces, forces), point(own.crowd_forces, crowd);
        ADVANCE_TRIANGLES(0, own);
        if (step + 1 < steps) {
            send(box(step + 1, 0, vertex), state + POSITION, first_stamp + step + 1);
            send(box(step + 1, 1, vertex), state + VELOCITY, first_stamp + step + 1);
        } else {
            // After two substeps every neighbour has loaded `current`, so it can be written over.
            float* const result = (float*)(steps > 1 ? data.current : data.following).address + vertex;
            #pragma unroll
            for (int row = 0; row < STATE_WORDS; ++row) result[row * data.current.width] = state[row];
        }
    }
    __syncthreads();
}
if (steps > 1 && threadIdx.x == 0) stamps.data[blockIdx.x] = first_stamp + steps;
