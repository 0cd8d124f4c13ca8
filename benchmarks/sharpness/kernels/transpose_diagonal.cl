// Tiles in local memory. Where there are as many tiles across as down, work-groups take them along diagonals.
#include "images.h"
kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void transpose(SOURCE(a), DESTINATION(dst), int rows, int cols)
{
    local T tile[8][9];
    int i = get_local_id(0), j = get_local_id(1), across = get_group_id(0), down = get_group_id(1);
    int count = get_num_groups(0);
    if (count == get_num_groups(1)) {
        down = across;
        across = (across + (int)get_group_id(1)) % count;
    }
    int left = across * 8, top = down * 8;
    if (left + j < cols && top + i < rows) tile[j][i] = ROW(T, a, left + j)[top + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + i < cols && top + j < rows) ROW(T, dst, top + j)[left + i] = tile[i][j];
}
