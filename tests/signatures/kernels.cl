// Kernels with the signatures that people write. Those in the second half need an option, or have a fault.
#define XY int x = get_global_id(0), y = get_global_id(1)
#define INSIDE(w, h) XY; if (x >= (w) || y >= (h)) return
#define PLAIN global const float *in, global float *out, int width, int height
#define AT(x, y) in[(y) * width + (x)]
typedef unsigned short sample;

kernel void flat(global const uchar *src, global uchar *dst, uint n)
{
    size_t i = get_global_id(0);
    if (i < n) dst[i] = ~src[i];
}

kernel void no_size(global const float4 *in, global float4 *out, float gain)
{
    out[get_global_id(0)] = in[get_global_id(0)] * gain;
}

kernel void strided(global const sample *src, int src_stride, global sample *dst, int dst_stride, int cols, int rows)
{
    INSIDE(cols, rows);
    dst[y * dst_stride + x] = src[y * src_stride + x] / 2;
}

kernel void one_stride(global const float *in, global float *out, int row_stride, int width, int height)
{
    INSIDE(width, height);
    out[y * row_stride + x] = in[y * row_stride + x];
}

kernel void source_stride(global const uchar *in, global float *out, int pitch, int width, int height)
{
    INSIDE(width, height);
    out[y * width + x] = in[y * pitch + x];
}

kernel void looked_up(PLAIN, constant float *curve)
{
    INSIDE(width, height);
    out[y * width + x] = curve[(int)(AT(x, y) * 7)];
}

kernel void arc(PLAIN, float sigma, float low)
{
    INSIDE(width, height);
    out[y * width + x] = acos(AT(x, y)) / sigma + low;
}

kernel void to_bytes(global const float *in, global uchar *out, int width, int height)
{
    INSIDE(width, height);
    out[y * width + x] = AT(x, y) * 255;
}

kernel void group_sums(PLAIN)
{
    local float parts[64];
    XY;
    parts[get_local_id(1) * 8 + get_local_id(0)] = x < width && y < height ? AT(x, y) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int i = 0; i < 64; i++) sum += parts[i];
    if (x % 8 + y % 8 == 0) out[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = sum;
}

kernel void corners(global const float *a, global float *b, int width, int height)
{
    XY;
    if (x % 8 + y % 8 == 0) b[y / 8 * (get_global_size(0) / 8) + x / 8] = x < width && y < height ? a[0] : 0;
}

kernel void two_units(global const float *a, int aPitch, int aOffset, global float *b, int bPitch, int w, int h)
{
    INSIDE(w, h);
    b[y * bPitch + x] = ((global const float *)((global const uchar *)a + y * aPitch))[aOffset + x];
}

kernel void unnamed(global float *p, global float *q, global float *r, int ny, int nx)
{
    INSIDE(ny, nx);
    p[x * nx + y] = q[x * nx + y] - r[x * nx + y];
}

kernel void by_axes(global const float *in, global float *out, int nx, int ny)
{
    INSIDE(nx, ny);
    out[x * ny + y] = in[x * ny + min(y + 1, ny - 1)];
}

kernel void turned(global const float *in, global float *out, ushort width, ushort height)
{
    INSIDE(width, height);
    out[x * height + y] = AT(x, y);
}

kernel void in_place(global float *pixels, float gain, int width, int height)
{
    INSIDE(height, width);
    pixels[x * width + y] *= gain;
}

kernel void grey(global const uchar *in, global uchar *out, int width, int height)
{
    INSIDE(width, height);
    int i = y * width + x;
    out[i] = (in[3 * i] + 2 * in[3 * i + 1] + in[3 * i + 2]) / 4;
}

kernel void planes(PLAIN)
{
    INSIDE(width, height);
    for (int c = 0; c < 3; c++) out[(c * height + y) * width + x] = AT(x, c * height + y) * (c + 1);
}

kernel void masked(global const uchar *mask, global const float *in, global float *out, int width, int height)
{
    INSIDE(width, height);
    if (mask[y * width + x]) out[y * width + x] = AT(x, y);
}

kernel void weighted(global const uchar *mask, global const float *in, global float *out, int width, int height)
{
    INSIDE(width, height);
    out[y * width + x] = AT(x, y) * mask[y * width + x];
}

kernel void objects(write_only image2d_t dst, read_only image2d_t src, sampler_t how, int2 size)
{
    INSIDE(size.x, size.y);
    write_imagef(dst, (int2)(x, y), read_imagef(src, how, (int2)(x + 1, y)));
}

kernel void shifted(PLAIN, int by)
{
    INSIDE(width, height);
    out[y * width + x] = AT(min(x + by, width - 1), y);
}

kernel void margin(PLAIN)
{
    INSIDE(width, height);
    out[y * width + x] = in[y * (width + 2) + x] + in[(y + 2) * (width + 2) + x + 2];
}

kernel void unclamped(PLAIN)
{
    INSIDE(width, height);
    out[y * width + x] = AT(x, y - 1) + AT(x, y + 1);
}

kernel void halved(PLAIN)
{
    INSIDE(width / 2, height / 2);
    out[y * (width / 2) + x] = AT(2 * x, 2 * y);
}

kernel void halved_by_output(PLAIN)
{
    INSIDE(width, height);
    out[y * width + x] = in[2 * y * 2 * width + 2 * x] + in[(2 * y + 1) * 2 * width + 2 * x + 1];
}

kernel void resized(global const float *in, int in_w, int in_h, global float *out, int out_w, int out_h)
{
    INSIDE(out_w, out_h);
    out[y * out_w + x] = in[(long)y * in_h / out_h * in_w + (long)x * in_w / out_w];
}

kernel void inner(PLAIN)
{
    INSIDE(width - 1, height);
    out[y * width + x] = AT(x + 1, y) - AT(x, y);
}

kernel void accumulated(PLAIN)
{
    INSIDE(width, height);
    out[y * width + x] += AT(x, y);
}

kernel void unchecked(PLAIN)
{
    XY;
    out[y * width + x] = AT(x, y);
}

kernel void half_strided(PLAIN, int stride)
{
    INSIDE(width, height);
    out[y * stride + x] = in[y * stride + x] + AT(x, max(y - 1, 0));
}

kernel void diagonal(PLAIN)
{
    int x = get_global_id(1), y = get_global_id(1);
    if (x < width && y < height) out[y * width + x] = AT(x, y);
}

kernel void in_fours(PLAIN)
{
    XY;
    vstore4(vload4(x, in + y * width), x, out + y * width);
}

kernel void curve(PLAIN, global const float *c)
{
    INSIDE(width, height);
    out[y * width + x] = c[0] + c[1] * AT(x, y);
}

kernel void zoomed(PLAIN, float zoom)
{
    INSIDE(width, height);
    out[y * width + x] = AT(x, (int)(y * 0.6f / zoom));
}

kernel void tiled(PLAIN, local float *tile)
{
    XY;
    int i = get_local_id(1) * 8 + get_local_id(0);
    tile[63 - i] = AT(min(x, width - 1), min(y, height - 1));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < width && y < height) out[y * width + x] = tile[63 - i];
}

kernel void counted(global const uchar *in, global int *counts, int width, int height)
{
    INSIDE(height, width);
    atomic_inc(counts + in[x * width + y]);
}

kernel void volume(PLAIN, int depth)
{
    INSIDE(width, height);
    for (int z = 0; z < depth; z++) out[(z * height + y) * width + x] = 0;
}

kernel void volume_object(read_only image3d_t in, global float *out) {}
