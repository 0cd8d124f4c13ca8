// Two launches: sums along the rows, and then down the columns. A short row is summed by one work item, and a
// long one in pieces by a work-group whose items tell each other their totals through local memory.

#define MOST_ITEMS 64
#define IMAGE(name) global uchar *name, int name##_step, int name##_offset

enum stage { ROW_BY_ITEM, ROW_BY_GROUP, COLUMNS };

kernel void integral(int slot, IMAGE(a), IMAGE(dst), int rows, int cols, int stage)
{
    local int4 totals[MOST_ITEMS][2];
    bool by_group = stage == ROW_BY_GROUP;
    int y = by_group ? get_group_id(0) : get_global_id(0), piece = by_group ? get_local_id(0) : 0;
    int length = by_group ? (cols + (int)get_local_size(0) - 1) / (int)get_local_size(0) : cols;
    int first = piece * length, end = min(first + length, cols);

    if (by_group) {
#define CALL(body) body##_piece(totals[piece], a + row_start(y, a_step, a_offset), first, end)
        DISPATCH
#undef CALL
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (stage == COLUMNS) {
        int element = get_global_id(0);
#define CALL(body) body##_down(dst + dst_offset, dst_step, element, rows, cols)
        DISPATCH
#undef CALL
    } else if (y < rows && first < end) {
#define CALL(body) body##_along(totals, piece, a + row_start(y, a_step, a_offset), \
                                dst + row_start(y + 1, dst_step, dst_offset), first, end)
        DISPATCH
#undef CALL
    }
}
