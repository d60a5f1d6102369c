// The start of every tuned kernel, whose parts are joined into the body of one `wp.func_native`.
//
// C is column-major, so line by line the product is out (rows × columns) = left · right, with
// left = Bᵀ and right = Aᵀ. Capitals and the types Input, Sum and Output are set by `designs.py`.

const int rows = c.shape[0], columns = c.shape[1];
const long long out_pitch = c.strides[0] / sizeof(Output);

// Both factors are `extent` × depth; ALONG_K says which of the two runs along memory.
struct Left {
    enum { WIDTH = TILE_ROWS, ALONG_K = LEFT_ALONG_K };
    const Input* data;
    long long pitch;
    int extent;
};
struct Right {
    enum { WIDTH = TILE_COLUMNS, ALONG_K = RIGHT_ALONG_K };
    const Input* data;
    long long pitch;
    int extent;
};
const Left left = {b.data, (long long)(b.strides[0] / sizeof(Input)), rows};
const Right right = {a.data, (long long)(a.strides[0] / sizeof(Input)), columns};

const int steps = (depth + TILE_K - 1) / TILE_K;
const int tiles_down = (rows + TILE_ROWS - 1) / TILE_ROWS;
const int tiles_across = (columns + TILE_COLUMNS - 1) / TILE_COLUMNS;

// Tiles are numbered down bands, so that those in flight together share their loads in the cache.
auto locate = [&](int tile, int& first_row, int& first_column) {
    constexpr int BAND = 16;
    const int band = tile / (BAND * tiles_across), within = tile % (BAND * tiles_across);
    const int height = wp::min(BAND, tiles_down - band * BAND);
    first_row = (band * BAND + within % height) * TILE_ROWS;
    first_column = within / height * TILE_COLUMNS;
};
