// How a body reads a source that is a buffer. A place is (x, y), and one outside the source gives the nearest pixel.

#define PARAMETERS IMAGE_PARAMETERS
#define SOURCE(y, x) LOAD(CN, (global const T *)(src + row_start(y, src_step, src_offset)) + (x) * CN)
#define AT(place) SOURCE(clamp((int)(place).s1, 0, SOURCE_SIZE.s1 - 1), clamp((int)(place).s0, 0, SOURCE_SIZE.s0 - 1))
