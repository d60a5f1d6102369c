// One tile on one CPU core. Both factors are converted and packed into narrow panels that stay in
// the cache, and a part of PART_ROWS rows by two vectors is summed in registers.

constexpr int LANES = PART_COLUMNS / 2;
typedef Sum Vector __attribute__((ext_vector_type(LANES)));
alignas(64) Sum left_panels[TILE_ROWS * TILE_K], right_panels[TILE_COLUMNS * TILE_K];
alignas(64) Sum sums[TILE_ROWS][TILE_COLUMNS];

int first_row, first_column;
locate(tile, first_row, first_column);
const int height = wp::min(TILE_ROWS, rows - first_row);
const int width = wp::min(TILE_COLUMNS, columns - first_column);

// Past an edge a panel repeats the last line, which feeds only sums that are never stored.
auto pack = [&](auto side, int first, int count, int first_k, int span, Sum* __restrict panels) {
    using Side = decltype(side);
    constexpr int PANEL = __is_same(Side, Left) ? PART_ROWS : PART_COLUMNS;
    const long long k_stride = Side::ALONG_K ? 1 : side.pitch, stride = Side::ALONG_K ? side.pitch : 1;
    for (int start = 0; start < count; start += PANEL) {
        const Input* source = side.data + (first + start) * stride + first_k * k_stride;
        Sum* target = panels + start * TILE_K;
        const int last = count - start - 1;
        for (int k = 0; k < span; ++k, source += k_stride, target += PANEL) {
            if (last >= PANEL - 1)
                for (int i = 0; i < PANEL; ++i) target[i] = Sum(source[i * stride]);
            else
                for (int i = 0; i < PANEL; ++i) target[i] = Sum(source[wp::min(i, last) * stride]);
        }
    }
};

for (int step = 0; step < steps; ++step) {
    const int span = wp::min(TILE_K, depth - step * TILE_K);
    pack(left, first_row, height, step * TILE_K, span, left_panels);
    pack(right, first_column, width, step * TILE_K, span, right_panels);
    for (int column = 0; column < width; column += PART_COLUMNS) {
        for (int row = 0; row < height; row += PART_ROWS) {
            const Sum* lefts = left_panels + row * TILE_K;
            const Vector* rights = (const Vector*)(right_panels + column * TILE_K);
            Vector part[PART_ROWS][2] = {};
            for (int k = 0; k < span; ++k) {
                #pragma unroll
                for (int i = 0; i < PART_ROWS; ++i) {
                    part[i][0] += lefts[k * PART_ROWS + i] * rights[2 * k];
                    part[i][1] += lefts[k * PART_ROWS + i] * rights[2 * k + 1];
                }
            }
            #pragma unroll
            for (int i = 0; i < 2 * PART_ROWS; ++i) {
                Vector& sum = ((Vector*)&sums[row + i / 2][column])[i % 2];
                sum = step ? sum + part[i / 2][i % 2] : part[i / 2][i % 2];
            }
        }
    }
}

for (int row = 0; row < height; ++row)
    for (int column = 0; column < width; ++column)
        c.data[(first_row + row) * out_pitch + first_column + column] = Output(sums[row][column]);
