// Finds each source pixel in exact integers, with no scale at all.
#include "images.h"
kernel void resize(SOURCE(a), DESTINATION(dst), int rows, int cols, int src_rows, int src_cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    int from_x = (long)x * src_cols / cols, from_y = (long)y * src_rows / rows;
    vstore3(vload3(from_x, ROW(uchar, a, from_y)), x, ROW(uchar, dst, y));
}
