// Goes through coordinates from 0 to 1, as a shader would, and interpolates by differences.
#include "images.h"
float between(float a, float b, float t) { return a + (b - a) * t; }
kernel void resize(SOURCE(a), DESTINATION(dst), int rows, int cols, int src_rows, int src_cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    float2 size = (float2)(src_cols, src_rows), share = ((float2)(x, y) + 0.5f) / (float2)(cols, rows);
    float2 place = clamp(share * size - 0.5f, (float2)0, size - 1), t = place - floor(place);
    int left = place.x, top = place.y, right = min(left + 1, src_cols - 1), bottom = min(top + 1, src_rows - 1);
    global const float *upper = ROW(float, a, top), *lower = ROW(float, a, bottom);
    float result = between(between(upper[left], upper[right], t.x), between(lower[left], lower[right], t.x), t.y);
    ROW(float, dst, y)[x] = result;
}
