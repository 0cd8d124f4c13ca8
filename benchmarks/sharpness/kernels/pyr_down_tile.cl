// Copies a tile and its halo into local memory, and weighs all 25 pixels in integers.
#include "images.h"
int mirrored(int i, int length)
{
    while (length > 1 && (i < 0 || i >= length)) i = i < 0 ? -i : 2 * length - 2 - i;
    return length > 1 ? i : 0;
}
kernel __attribute__((reqd_work_group_size(8, 4, 1)))
void pyr_down(SOURCE(a), DESTINATION(dst), int rows, int cols, int src_rows, int src_cols)
{
    local short tile[11][19];
    int x = get_global_id(0), y = get_global_id(1), across = get_local_id(0), down = get_local_id(1);
    int left = 2 * (x - across) - 2, top = 2 * (y - down) - 2;
    for (int i = down; i < 11; i += 4)
        for (int j = across; j < 19; j += 8)
            tile[i][j] = ROW(short, a, mirrored(top + i, src_rows))[mirrored(left + j, src_cols)];
    barrier(CLK_LOCAL_MEM_FENCE);
    const int weights[5] = {1, 4, 6, 4, 1};
    int sum = 0;
    for (int i = 0; i < 25; i++) sum += weights[i / 5] * weights[i % 5] * tile[2 * down + i / 5][2 * across + i % 5];
    if (x < cols && y < rows) ROW(short, dst, y)[x] = (sum + 128) >> 8;
}
