// A tile in local memory that is loaded by one flat index, and a chain of fused multiply-adds from delta.
#include "window.h"
kernel __attribute__((reqd_work_group_size(8, 8, 1))) void filter2d(FILTER_ARGUMENTS)
{
    local short tile[14][14];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
    int tile_rows = 7 + window_rows, tile_cols = 7 + window_cols;
    for (int k = ly * 8 + lx; k < tile_rows * tile_cols; k += 64) {
        int from_y = y - ly + k / tile_cols - anchor_row, from_x = x - lx + k % tile_cols - anchor_col;
        bool inside = from_y >= -above && from_y < rows + below && from_x >= -left && from_x < cols + right;
        tile[k / tile_cols][k % tile_cols] = inside ? ROW(short, a, from_y)[from_x] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x >= cols || y >= rows) return;
    float sum = delta;
    for (int j = 0; j < window_rows; j++)
        for (int i = 0; i < window_cols; i++) sum = fma(weights[j * window_cols + i], tile[ly + j][lx + i], sum);
    ROW(short, dst, y)[x] = convert_short_sat_rte(sum);
}
