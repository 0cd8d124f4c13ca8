// An integer sum, divided with ties rounded up.
#include "window.h"
kernel void box(FILTER_ARGUMENTS)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    uint sum = 0, count = window_rows * window_cols;
    for (int j = 0; j < window_rows; j++) {
        int from_y = REFLECTED(y + j - anchor_row, above, rows, below);
        for (int i = 0; i < window_cols; i++)
            sum += ROW(uchar, a, from_y)[REFLECTED(x + i - anchor_col, left, cols, right)];
    }
    ROW(uchar, dst, y)[x] = (sum + count / 2) / count;
}
