// One kernel for each way of storing images. BROKEN is 0, or 1 to give each a fault that is typical of its kind.
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define INSIDE (X < cols && Y < rows)

kernel void integer_image(read_only image2d_t a, write_only image2d_t dst, int cols, int rows)
{
    if (X < cols && Y < rows + BROKEN)
        write_imagei(dst, (int2)(X, Y), ~read_imagei(a, (int2)(X, min(Y, rows - 1))));
}

kernel void sampled_image(read_only image2d_t a, sampler_t sampler, write_only image2d_t dst)
{
    if (X < get_image_width(dst) && Y < get_image_height(dst))
        write_imagef(dst, (int2)(X, Y), read_imagef(a, sampler, (int2)(X + 1, Y - BROKEN)));
}

kernel void exact_grid(global const uchar *a, global uchar *dst)
{
    size_t i = get_global_id(0);
    dst[i] = ~a[BROKEN && i == 5 ? 4 : i];
}

kernel void pitched(global const ushort *a, int a_pitch, global ushort *dst, int dst_pitch, int cols, int rows)
{
    if (INSIDE)
        dst[Y * dst_pitch + X] = ~a[Y * (BROKEN ? min(a_pitch, dst_pitch) : a_pitch) + X];
}

kernel void planar(global const uchar *a, global uchar *dst, int cols, int rows)
{
    for (int c = 0; INSIDE && c < 3; c++)
        dst[(c * rows + Y) * cols + X] = ~a[((BROKEN && c == 2 ? 1 : c) * rows + Y) * cols + X];
}

kernel void halves(global const half *a, global half *dst, int count)
{
    if (X < count && BROKEN)
        vstore_half_rtz(vload_half(X, a) * 3, X, dst);
    else if (X < count)
        vstore_half_rte(vload_half(X, a) * 3, X, dst);
}

kernel void half_size(global const uchar *a, global uchar *dst, int a_cols, int cols, int rows)
{
    if (INSIDE)
        dst[Y * cols + X] = a[2 * Y * (BROKEN ? a_cols & ~1 : a_cols) + 2 * X];
}

kernel void margin(global const uchar *a, global uchar *dst, int cols, int rows, int radius)
{
    if (!INSIDE)
        return;
    uchar most = 0;
    for (int y = 0; y <= 2 * radius; y++)
        for (int x = BROKEN && radius; x <= 2 * radius; x++)
            most = max(most, a[(Y + y) * (cols + 2 * radius) + X + x]);
    dst[Y * cols + X] = most;
}

kernel void sum_rows(global const uchar *a, global uint *sums, int cols, int rows)
{
    if (X >= rows)
        return;
    uint sum = 0;
    for (int x = 0; x < cols; x++)
        sum += a[X * cols + x];
    sums[X] = sum;
}

kernel void add_sums(global const uint *sums, global uint *total, int rows)
{
    uint sum = BROKEN ? 0 : *total;
    for (int y = 0; y < rows; y++)
        sum += sums[y];
    *total = sum;
}

kernel void four_at_a_time(global const uchar4 *a, global uchar4 *dst, int cols, int rows)
{
    if (X < cols / 4 && Y < rows)
        dst[Y * cols / 4 + X] = ~(BROKEN && X == 1 ? a[Y * cols / 4 + X].xyzz : a[Y * cols / 4 + X]);
}
