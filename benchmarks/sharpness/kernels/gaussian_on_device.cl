// Works its weights out from sigma, which comes as `delta`, and divides by their total at the end.
#include "window.h"
kernel void gaussian(FILTER_ARGUMENTS)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    float sum = 0, total = 0, sigma = delta;
    for (int j = -anchor_row; j <= anchor_row; j++) {
        for (int i = -anchor_col; i <= anchor_col; i++) {
            float weight = weights[(j + anchor_row) * window_cols + i + anchor_col];
            if (sigma > 0) weight = exp(-(i * i + j * j) / (2 * sigma * sigma));
            sum += weight * ROW(float, a, REPLICATED(y + j, above, rows, below))[REPLICATED(x + i, left, cols, right)];
            total += weight;
        }
    }
    ROW(float, dst, y)[x] = sum / total;
}
