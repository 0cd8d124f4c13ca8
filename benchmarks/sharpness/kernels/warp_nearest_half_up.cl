// Rounds a coordinate by adding a half, and clamps it while it is still a float.
#include "images.h"
kernel void warp(SOURCE(a), DESTINATION(dst), int rows, int cols, int src_rows, int src_cols,
                 constant float *m, float scalar)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    float2 place = (float2)(m[2] + m[1] * y + m[0] * x, m[5] + m[4] * y + m[3] * x);
    int2 from = convert_int2(clamp(floor(place + 0.5f), (float2)0, (float2)(src_cols - 1, src_rows - 1)));
    ROW(ushort, dst, y)[x] = ROW(ushort, a, from.y)[from.x];
}
