// One work item for each pixel of up to five images, which a body gets as the start of its row in each.

#define IMAGE(name) global uchar *name, int name##_step, int name##_offset
#define ROW(name) name + row_start(y, name##_step, name##_offset)
#define CALL(body) body(row, params, x)

kernel void pixel_op(int slot, IMAGE(first), IMAGE(second), IMAGE(third), IMAGE(fourth), IMAGE(fifth),
                     constant uchar *params, int rows, int cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (slot < 0 || x >= cols || y >= rows)
        return;

    global uchar *row[5] = {ROW(first), ROW(second), ROW(third), ROW(fourth), ROW(fifth)};
    DISPATCH
}
