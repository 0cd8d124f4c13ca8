// One item for each pixel. A group counts in one local integer, and adds that to the total.
#include "images.h"
kernel void count(SOURCE(a), DESTINATION(dst), int rows, int cols)
{
    local int found;
    int x = get_global_id(0), y = get_global_id(1);
    bool is_first = get_local_id(0) == 0 && get_local_id(1) == 0;
    if (is_first) found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < cols && y < rows && ROW(float, a, y)[x] != 0) atomic_inc(&found);
    barrier(CLK_LOCAL_MEM_FENCE);  // all have counted
    if (is_first) atomic_add(ROW(int, dst, 0), found);
}
