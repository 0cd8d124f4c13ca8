// Mirrors each row. PIXEL_BYTES is the size of a pixel, which is copied byte by byte.
kernel void mirror(global const uchar *src, int src_step, int src_offset,
                   global uchar *dst, int dst_step, int dst_offset, int rows, int cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    global const uchar *from = src + src_offset + y * src_step + (cols - 1 - x) * PIXEL_BYTES;
    global uchar *to = dst + dst_offset + y * dst_step + x * PIXEL_BYTES;
    for (int i = 0; i < PIXEL_BYTES; i++) to[i] = from[i];
}
