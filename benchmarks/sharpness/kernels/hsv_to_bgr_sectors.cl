// Picks each channel from a table of four levels, by the sixth of the circle that the hue lies in.
#include "images.h"
constant int LEVEL[6][3] = {{0, 3, 1}, {0, 1, 2}, {3, 1, 0}, {1, 2, 0}, {1, 0, 3}, {2, 0, 1}};
kernel void convert(SOURCE(a), DESTINATION(dst), int rows, int cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    int3 hsv = convert_int3(vload3(x, ROW(uchar, a, y)));
    float past = hsv.x % 30 / 30.0f, chroma = hsv.y * hsv.z / 255.0f;
    float levels[4] = {hsv.z - chroma, hsv.z, hsv.z - chroma * past, hsv.z - chroma * (1 - past)};
    for (int c = 0; c < 3; c++) ROW(uchar, dst, y)[3 * x + c] = convert_uchar_sat_rte(levels[LEVEL[hsv.x / 30 % 6][c]]);
}
