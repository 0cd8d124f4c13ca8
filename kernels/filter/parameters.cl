// What the entry passes to each variant's functions.

#ifdef IMAGE_OBJECTS
#define IMAGES read_only image2d_t src, sampler_t sampler, write_only image2d_t dst
#define IMAGE_ARGUMENTS src, sampler, dst
#else
#define IMAGES                                               \
    global const uchar *src, int src_step, int src_offset,   \
    global uchar *dst, int dst_step, int dst_offset,         \
    global uchar *sums, int sums_step, int sums_offset
#define IMAGE_ARGUMENTS src, src_step, src_offset, dst, dst_step, dst_offset, sums, sums_step, sums_offset
#endif
#define PARAMETERS \
    IMAGES, constant uchar *numbers, int8 window, int pass, local void *tile, int x, int y, int local_x, int local_y
#define ARGUMENTS IMAGE_ARGUMENTS, numbers, window, pass, tile, x, y, local_x, local_y

#define WINDOW_ROWS window.s0
#define WINDOW_COLS window.s1
// `src` is all that may be read: the ROI, or its parent. The first pixel's window starts here in it.
#define FIRST_ROW window.s2
#define FIRST_COL window.s3
#define SRC_ROWS window.s4
#define SRC_COLS window.s5

// The table of numbers holds delta, and then the weights of this pass, row by row.
#define DELTA (((constant NUMBER *)numbers)[0])
#define WEIGHT(i) (((constant NUMBER *)numbers)[1 + (i)])

#define TILE_ROWS (GROUP_ROWS + WINDOW_ROWS - 1)
#define TILE_COLS (GROUP_COLS + WINDOW_COLS - 1)
#define LARGEST_MEDIAN 49
