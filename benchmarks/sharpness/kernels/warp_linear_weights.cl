// Adds four weighted pixels, with the shift added to the coordinates last.
#include "images.h"
kernel void warp(SOURCE(a), DESTINATION(dst), int rows, int cols, int src_rows, int src_cols,
                 constant float *m, float scalar)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    float2 place = (float2)(m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]);
    float2 before = floor(place), t = place - before;
    long2 first = convert_long2(convert_int2_sat(before));
    float sum = 0, outside = convert_uchar_sat_rte(scalar);
    for (int i = 0; i < 4; i++) {
        long col = first.x + i % 2, row = first.y + i / 2;
        bool is_inside = col >= 0 && col < src_cols && row >= 0 && row < src_rows;
        sum += (is_inside ? ROW(uchar, a, row)[col] : outside) * (i % 2 ? t.x : 1 - t.x) * (i / 2 ? t.y : 1 - t.y);
    }
    ROW(uchar, dst, y)[x] = convert_uchar_sat_rte(sum);
}
