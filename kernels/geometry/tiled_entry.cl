// One work item for each destination pixel. A work-group of any shape shares its part of the source in `tile`.

#define CALL(body)                                                                           \
    body(src, src_step, src_offset, dst, dst_step, dst_offset, params, item, y, rows, cols,  \
         (local uchar *)tile, within, group, filling)

// The tile's type only aligns it for any pixel.
kernel void tiled(int slot, global const uchar *src, int src_step, int src_offset,
                  global uchar *dst, int dst_step, int dst_offset,
                  constant uchar *params, int rows, int cols, local uint4 *tile)
{
    int item = get_global_id(0), y = get_global_id(1);
    int2 within = (int2)(get_local_id(0), get_local_id(1)), group = (int2)(get_local_size(0), get_local_size(1));

    bool filling = true;
    if (slot >= 0) {
        DISPATCH
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    filling = false;
    if (slot >= 0 && item < cols && y < rows) {
        DISPATCH
    }
}
