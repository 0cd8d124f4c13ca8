// Groups of 64 items stride over the image and halve their sums in local memory. One item adds the groups' sums.
#include "images.h"
kernel void partial_sums(SOURCE(a), global ulong *partials, int rows, int cols)
{
    local ulong sums[64];
    int me = get_local_id(0);
    ulong own = 0;
    for (int y = get_group_id(0); y < rows; y += get_num_groups(0))
        for (int x = me; x < cols; x += 64)
            own += ROW(ushort, a, y)[x];
    sums[me] = own;
    for (int width = 32; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < width) sums[me] += sums[me + width];
    }
    if (me == 0) partials[get_group_id(0)] = sums[0];
}

kernel void total(global const ulong *partials, int groups, DESTINATION(dst))
{
    ulong all = 0;
    for (int group = 0; group < groups; group++) all += partials[group];
    *ROW(long, dst, 0) = all;
}
