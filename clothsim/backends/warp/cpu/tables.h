// What the loops of every width share.

#define INLINE __attribute__((always_inline)) inline
#ifdef __AVX512F__
#define WIDEST 16
#else
#define WIDEST 8
#endif

template <class Item> struct TableOf {
    Item* items;
    int width, is_shared;
    INLINE Item* operator[](int row) const { return items + (long long)row * width; }
};
typedef TableOf<float> Table;
typedef TableOf<int> IndexTable;

typedef float Quad __attribute__((ext_vector_type(4)));
struct QuadTable { Quad* items; int width; };  // see `quads.h`
