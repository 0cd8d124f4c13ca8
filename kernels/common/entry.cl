// The one kernel. `slot` picks a variant's body; a work item handles ROWS_PER_ITEM rows of one column.

#define IMAGE(name) global uchar *name, int name##_step, int name##_offset
#define ROW(name) name + row_start(y, name##_step, name##_offset)

#ifdef POINTWISE
#define CALL(body) body(a_row, b_row, mask_row, dst_row, dst2_row, params, item, cols)
#else
#define CALL(body) body(a, a_step, a_offset, dst, dst_step, dst_offset, params, item, y, rows, cols)
#endif

kernel void image_op(int slot, IMAGE(a), IMAGE(b), IMAGE(mask), IMAGE(dst), IMAGE(dst2),
                     constant uchar *params, int rows, int cols, int items, int item_rows, int rows_per_item)
{
    int item = get_global_id(0);
    int top = get_global_id(1) * ROWS_PER_ITEM;
    if (slot < 0 || item >= items)
        return;

    for (int y = top; y < min(top + ROWS_PER_ITEM, item_rows); y++) {
#ifdef POINTWISE
        global uchar *a_row = ROW(a), *b_row = ROW(b), *mask_row = ROW(mask);
        global uchar *dst_row = ROW(dst), *dst2_row = ROW(dst2);
#endif
        DISPATCH
    }
}
