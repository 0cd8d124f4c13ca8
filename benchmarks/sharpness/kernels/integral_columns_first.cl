// Sums down the columns first, and then along the rows.
#include "images.h"
kernel void down(SOURCE(a), DESTINATION(dst), int rows, int cols)
{
    int x = get_global_id(0);
    if (x > cols) return;
    uint column = 0;
    ROW(uint, dst, 0)[x] = 0;
    for (int y = 0; y < rows; y++) {
        column += x ? ROW(uchar, a, y)[x - 1] : 0;
        ROW(uint, dst, y + 1)[x] = column;
    }
}

kernel void along(SOURCE(a), DESTINATION(dst), int rows, int cols)
{
    int y = get_global_id(0) + 1;
    if (y > rows) return;
    uint running = 0;
    for (int x = 1; x <= cols; x++) ROW(uint, dst, y)[x] = running += ROW(uint, dst, y)[x];
}
