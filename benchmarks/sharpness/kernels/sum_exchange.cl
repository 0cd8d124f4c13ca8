// Each item sums one row of floats from its end, and adds that to the total by compare and exchange.
#include "images.h"
kernel void sum(SOURCE(a), SOURCE(mask), DESTINATION(dst), int rows, int cols)
{
    int y = get_global_id(0);
    if (y >= rows) return;
    float own = 0;
    for (int x = cols - 1; x >= 0; x--)
        own += ROW(uchar, mask, y)[x] ? ROW(float, a, y)[x] : 0;
    int seen = 0, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(ROW(int, dst, 0), expected, as_int(as_float(expected) + own));
    } while (seen != expected);
}
