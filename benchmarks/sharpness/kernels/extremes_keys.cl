// One group packs each value with its index into a key, so that the least key is the first extreme.
#include "images.h"
kernel void extremes(SOURCE(a), SOURCE(mask), DESTINATION(values), DESTINATION(places), int rows, int cols)
{
    local long2 keys[16];
    int me = get_local_id(0);
    long2 best = LONG_MAX;
    for (int y = 0; y < rows; y++)
        for (int x = me; x < cols; x += 16) {
            long value = ROW(short, a, y)[x], index = y * cols + x;
            if (ROW(uchar, mask, y)[x]) best = min(best, (long2)(value, -value) * 0x100000000L + index);
        }
    keys[me] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 0) {
        for (int other = 1; other < 16; other++) best = min(best, keys[other]);
        bool none = best.x == LONG_MAX;
        int2 at = convert_int2(best & 0x7FFFFFFF);
        vstore2(none ? (short2)0 : (short2)(best.x >> 32, -(best.y >> 32)), 0, ROW(short, values, 0));
        vstore4(none ? (int4)-1 : (int4)(at.x % cols, at.x / cols, at.y % cols, at.y / cols), 0, ROW(int, places, 0));
    }
}
