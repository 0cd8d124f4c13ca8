// What every body here uses.

// The params table starts with the source's width and height. Numbers of the body's own follow.
#define SOURCE_SIZE ((int2)(PARAMETER(int, 0), PARAMETER(int, 1)))
#define NUMBER(i) PARAMETER(WORK, 2 + (i))
#define WIDENED(pixel) PASTE(convert_, WORK_V)(pixel)
#define WRITE(pixel) STORE(CN, pixel, (global T *)(dst + row_start(y, dst_step, dst_offset)) + item * CN)

// A tiled body is called twice by each item of a work-group: to fill the tile, and after a barrier to use it.
// Only the first call is made for items that lie outside the destination.
#define TILE_PARAMETERS IMAGE_PARAMETERS, local uchar *tile, int2 within, int2 group, bool filling
