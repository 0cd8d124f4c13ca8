// The one kernel. `slot` picks a variant's functions, and a work item makes one pixel.

#ifdef TILE_BYTES
__attribute__((reqd_work_group_size(GROUP_COLS, GROUP_ROWS, 1)))
#endif
kernel void filter(int slot, IMAGES, constant uchar *numbers, int8 window, int rows, int cols, int pass)
{
    int x = get_global_id(0), y = get_global_id(1);
    int local_x = get_local_id(0), local_y = get_local_id(1);

#ifdef TILE_BYTES
    // Items past the image's edge help to load the tile too, and all of them must reach the barrier.
    local uint2 room[TILE_BYTES / 8];  // aligned for any channel
    local void *tile = room;
#define CALL(body) body##_load(ARGUMENTS)
    DISPATCH
#undef CALL
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    local void *tile = 0;
#endif

    if (slot < 0 || x >= cols || y >= rows)
        return;
#define CALL(body) body(ARGUMENTS)
    DISPATCH
}
