// A constant border, made by clipping the window to the image.
#include "window.h"
kernel void dilate(FILTER_ARGUMENTS)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    int top = y - anchor_row, first = x - anchor_col;
    float greatest = -INFINITY;
    for (int j = max(top, -above); j < min(top + window_rows, rows + below); j++) {
        for (int i = max(first, -left); i < min(first + window_cols, cols + right); i++) {
            float value = ROW(float, a, j)[i];
            if (value > greatest) greatest = value;
        }
    }
    ROW(float, dst, y)[x] = greatest;
}
