// How a body reads a source that is an image object. The sampler rounds a place down and clamps it to the edge.
// It never interpolates, because the specification puts no bound on the error of that.

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define PARAMETERS                                                                  \
    read_only image2d_t src, global uchar *dst, int dst_step, int dst_offset,       \
    constant uchar *params, int item, int y
#define AT(place) PASTE(convert_, PIXEL_V)(READ_IMAGE(src, nearest, place).LANES)
