// Whole numbers throughout, column by column, skipping weights of zero.
#include "window.h"
kernel void sobel(FILTER_ARGUMENTS)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    int sum = 0;
    for (int i = 0; i < window_cols; i++) {
        int from_x = REFLECTED(x + i - anchor_col, left, cols, right);
        for (int j = 0; j < window_rows; j++) {
            int weight = weights[j * window_cols + i];
            if (weight) sum += weight * ROW(uchar, a, REFLECTED(y + j - anchor_row, above, rows, below))[from_x];
        }
    }
    ROW(short, dst, y)[x] = convert_short_sat(sum);
}
