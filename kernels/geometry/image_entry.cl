// One work item for each destination pixel, with the source in an image object.

#define CALL(body) body(src, dst, dst_step, dst_offset, params, item, y)

kernel void from_image(int slot, read_only image2d_t src, global uchar *dst, int dst_step, int dst_offset,
                       constant uchar *params, int rows, int cols)
{
    int item = get_global_id(0), y = get_global_id(1);
    if (slot < 0 || item >= cols || y >= rows)
        return;
    DISPATCH
}
