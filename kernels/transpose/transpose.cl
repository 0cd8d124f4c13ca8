// One destination pixel, from the source's row `item` and column `y`.

OUT_OF_LINE void BODY(IMAGE_PARAMETERS)
{
    global const T *from = (global const T *)(src + row_start(item, src_step, src_offset)) + y * CN;
    global T *to = (global T *)(dst + row_start(y, dst_step, dst_offset)) + item * CN;
    STORE(CN, LOAD(CN, from), to);
}
