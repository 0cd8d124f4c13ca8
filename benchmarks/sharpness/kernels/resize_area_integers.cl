// Measures what each pixel covers in whole units, so that only the last division rounds, and rounds halves up.
#include "images.h"
long covered(long pixel, long own, long source_length, long own_length)
{
    return min((pixel + 1) * own_length, (own + 1) * source_length) - max(pixel * own_length, own * source_length);
}
kernel void resize(SOURCE(a), DESTINATION(dst), int rows, int cols, int src_rows, int src_cols)
{
    long x = get_global_id(0), y = get_global_id(1), area = (long)src_rows * src_cols, sum = 0;
    if (x >= cols || y >= rows) return;
    for (long i = y * src_rows / rows; i * rows < (y + 1) * src_rows; i++)
        for (long j = x * src_cols / cols; j * cols < (x + 1) * src_cols; j++)
            sum += ROW(ushort, a, i)[j] * covered(i, y, src_rows, rows) * covered(j, x, src_cols, cols);
    ROW(ushort, dst, y)[x] = (sum + area / 2) / area;
}
