// Shared by every variant in a program. Portable OpenCL C 1.2.

#ifdef DOUBLE_SUPPORT
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

// One lane behaves like any other vector width. The names are pasted before they can be expanded, because
// some drivers define `vload` as a macro.
#define vload1(i, p) ((p)[i])
#define vstore1(v, i, p) ((p)[i] = (v))
#define LOAD_(lanes, p) vload##lanes(0, p)
#define STORE_(lanes, v, p) vstore##lanes(v, 0, p)
#define LOAD(lanes, p) LOAD_(lanes, p)
#define STORE(lanes, v, p) STORE_(lanes, v, p)

// Where a row starts, in bytes. mad24 is defined only for factors that fit in 24 bits.
int row_start(int y, int step, int offset)
{
    return (y | step) < (1 << 23) ? mad24(y, step, offset) : y * step + offset;
}

// A pointwise body gets one row of each image. Any other body gets whole images.
#define ROW_PARAMETERS                                                                    \
    global const uchar *a_row, global const uchar *b_row, global const uchar *mask_row,   \
    global uchar *dst_row, global uchar *dst2_row, constant uchar *params, int item, int cols
#define IMAGE_PARAMETERS                                                                  \
    global const uchar *src, int src_step, int src_offset,                                \
    global uchar *dst, int dst_step, int dst_offset,                                      \
    constant uchar *params, int item, int y, int rows, int cols

// The params table: the scalar's channels repeated to 20 elements, so that a vector can start at any
// channel, and then the other parameters.
#define SCALAR_AT(type, channel) ((constant type *)params + (channel))
#define PARAMETER(type, i) (((constant type *)(params + 160))[i])

// Ragged edges. A vector of `count` bytes starts at byte `first` of a row of `total` bytes, and may
// stick out at either end.
OUT_OF_LINE void load_ragged(private uchar *lanes, global const uchar *row, int first, int count, int total)
{
    for (int i = 0; i < count; i++)
        lanes[i] = first + i >= 0 && first + i < total ? row[first + i] : 0;
}

OUT_OF_LINE void store_ragged(private const uchar *lanes, global uchar *row, int first, int count, int total)
{
    for (int i = max(-first, 0); i < min(count, total - first); i++)
        row[first + i] = lanes[i];
}

// One mask byte for each lane; here `first`, `count` and `total` are in channels.
OUT_OF_LINE void load_mask(private uchar *lanes, global const uchar *row, int first, int count, int total, int cn)
{
    for (int i = 0; i < count; i++)
        lanes[i] = first + i >= 0 && first + i < total ? row[(first + i) / cn] : 0;
}

// Borders: which of `length` pixels is seen at position `i`, inside the image or out.
int replicate(int i, int length)
{
    return clamp(i, 0, length - 1);
}

int wrap(int i, int length)
{
    return (i % length + length) % length;
}

int reflect(int i, int length)
{
    i = wrap(i, 2 * length);
    return min(i, 2 * length - 1 - i);
}

int reflect101(int i, int length)
{
    int period = max(2 * length - 2, 1);
    i = wrap(i, period);
    return min(i, period - i);
}
