/* ---- The host program, which is the same for every case ---- */

#ifndef BUILD_SECONDS
#define BUILD_SECONDS 300
#endif
#ifndef RUN_SECONDS
#define RUN_SECONDS 60
#endif
#define BUFFER_SLOTS (sizeof buffers / sizeof *buffers)

enum { RIGHT = 0, FAULT = 1, CANNOT_RUN = 2 };
enum { MIN_MOAT = 1024, MIN_ALIGNMENT = 128, MAX_SHOWN = 10, MAX_DEVICES = 64, MAX_NAME = 1024 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

/* Each buffer is a sub-buffer with a moat on both sides, to catch writes just past its ends. */
static size_t moat = MIN_MOAT;
static struct block { cl_mem whole, inner; size_t size; unsigned char *before, *after; } memory[BUFFER_SLOTS];
static size_t alignment = MIN_ALIGNMENT;
static size_t fault_count;

static void check(cl_int error, const char *call, int exit_status)
{
    if (error == CL_SUCCESS)
        return;
    printf("%s failed with error %d\n", call, (int)error);
    exit(error == CL_OUT_OF_HOST_MEMORY || error == CL_MEM_OBJECT_ALLOCATION_FAILURE ? CANNOT_RUN : exit_status);
}

static void *allocate(size_t size)
{
    void *block = calloc(size + 1, 1); /* the extra zero ends a string */
    check(block ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "calloc", CANNOT_RUN);
    return block;
}

static int digit(char hex) { return hex <= '9' ? hex - '0' : hex - 'a' + 10; }

/* The listing's bytes, with `margin` spare bytes on both sides. */
static unsigned char *expand(listing lines, size_t size, size_t margin)
{
    unsigned char *bytes = allocate(size + 2 * margin), *next = bytes + margin;
    for (; *lines; lines++) {
        size_t count, distance;
        if (sscanf(*lines, "repeat %zu %zu", &count, &distance) == 2)
            for (; count; count--, next++)
                *next = *(next - distance);
        else
            for (const char *hex = *lines; *hex; hex += 2)
                *next++ = (unsigned char)(digit(hex[0]) * 16 + digit(hex[1]));
    }
    return bytes;
}

/* A crash or a hang is the fault too. */
static void on_signal(int number)
{
#ifdef _POSIX_VERSION
    const char *text = number == SIGALRM ? "FAULT: out of time\n" : "FAULT: crashed\n";
    ssize_t written = write(STDOUT_FILENO, text, strlen(text));
    (void)written;
#endif
    (void)number;
    _Exit(FAULT);
}

static void watch(unsigned seconds)
{
    signal(SIGSEGV, on_signal);
    signal(SIGILL, on_signal);
    signal(SIGABRT, on_signal);
#ifdef _POSIX_VERSION
    signal(SIGBUS, on_signal);
    signal(SIGTRAP, on_signal);
    signal(SIGALRM, on_signal);
    alarm(seconds);
#endif
    (void)seconds;
}

/* Of the devices that match, one with the reported driver version is preferred. */
static void open_device(const char *wanted)
{
    cl_platform_id platforms[MAX_DEVICES];
    cl_uint platform_count = 0, alignment_bits = 0;
    cl_int error;
    int best = 0;
    clGetPlatformIDs(MAX_DEVICES, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < MAX_DEVICES; p++) {
        cl_device_id devices[MAX_DEVICES];
        cl_uint count = 0;
        char platform[MAX_NAME] = "";
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count);
        for (cl_uint d = 0; d < count && d < MAX_DEVICES; d++) {
            char name[MAX_NAME] = "", version[MAX_NAME] = "";
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            clGetDeviceInfo(devices[d], CL_DRIVER_VERSION, sizeof version, version, NULL);
            printf("Found %s (%s %s)\n", name, platform, version);
            int matches = strstr(name, wanted) || strstr(platform, wanted);
            int score = matches ? 1 + !strcmp(version, driver_version) : 0;
            if (score > best) {
                best = score;
                device = devices[d];
            }
        }
    }
    if (!best) {
        printf("No device matches \"%s\". Give part of a name as the first argument.\n", wanted);
        exit(CANNOT_RUN);
    }
    char name[MAX_NAME] = "";
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    printf("Running on %s\n", name);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error, "clCreateContext", CANNOT_RUN);
    queue = clCreateCommandQueue(context, device, 0, &error);
    check(error, "clCreateCommandQueue", CANNOT_RUN);
    clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits, &alignment_bits, NULL);
    if (alignment_bits / 8 > alignment)
        alignment = alignment_bits / 8;
    if (alignment > moat)
        moat = alignment;
}

static char *join(const char **parts)
{
    size_t size = 0;
    for (const char **part = parts; *part; part++)
        size += strlen(*part);
    char *text = allocate(size), *end = text;
    for (; *parts; parts++)
        end += strlen(strcpy(end, *parts));
    return text;
}

static char *read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    long size = file && getc(file) != EOF && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;
    char *text = size < 0 ? NULL : allocate((size_t)size);
    if (!text || fseek(file, 0, SEEK_SET) || fread(text, 1, (size_t)size, file) != (size_t)size) {
        printf("Cannot read %s\n", path);
        exit(CANNOT_RUN);
    }
    fclose(file);
    return text;
}

static cl_program build(const char *text, const char *more_options, int status_if_it_fails)
{
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &error);
    check(error, "clCreateProgramWithSource", CANNOT_RUN);
    watch(BUILD_SECONDS);
    const char *all_options[] = {join(options), more_options, NULL};
    error = clBuildProgram(program, 1, &device, join(all_options), NULL, NULL);
    if (error != CL_SUCCESS) {
        size_t size = 0;
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
        char *log = allocate(size);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        puts(log);
    }
    check(error, "clBuildProgram", status_if_it_fails);
    return program;
}

static cl_program build_file(const char *path, const char *more_options)
{
    /* Macros that would need quoting as options are the first lines of the saved source. */
    size_t macros = 0;
    while (source[macros] && !strncmp(source[macros], "#define ", 8))
        macros++;
    source[macros] = NULL;
    const char *text[] = {join(source), "#line 1\n", read_file(path), NULL};
    const char *slash = strrchr(path, '/');
    char *folder = allocate(strlen(path) + 1);
    sprintf(folder, "%.*s", slash ? (int)(slash - path) + 1 : 1, slash ? path : ".");
    /* Drivers split their options at spaces, and do not agree on quotes. */
    const char *more[] = {" -I", strchr(folder, ' ') ? "." : folder, " ", more_options, NULL};
    /* A file that does not build says nothing of a fault in the pixels. */
    return build(join(text), join(more), buffers[0].before ? CANNOT_RUN : FAULT);
}

static struct block between_moats(listing contents, size_t size, const char *name)
{
    /* No two moats are alike, so that copying from one to another shows. */
    static uint32_t noise = 1;
    struct block block = {NULL, NULL, size, expand(contents, size, moat), allocate(size + 2 * moat)};
    cl_buffer_region region = {moat, size};
    cl_int error;
    for (size_t i = 0; i < 2 * moat; i++) {
        noise = noise * 1664525u + 1013904223u;
        block.before[i < moat ? i : i + size] = (unsigned char)(noise >> 24);
    }
    block.whole = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size + 2 * moat, block.before, &error);
    check(error, "clCreateBuffer", CANNOT_RUN);
    block.inner = clCreateSubBuffer(block.whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
    check(error, "clCreateSubBuffer", CANNOT_RUN);
    (void)name;
    return block;
}

static void download(struct block block)
{
    size_t size = block.size + 2 * moat;
    cl_int error = clEnqueueReadBuffer(queue, block.whole, CL_TRUE, 0, size, block.after, 0, NULL, NULL);
    check(error, "clEnqueueReadBuffer", FAULT);
}

static void find_stray_writes(struct block block, const char *name)
{
    for (size_t i = 0; i < block.size + 2 * moat; i++)
        if (block.after[i] != block.before[i] && fault_count++ < MAX_SHOWN)
            printf("%s (%zu bytes), byte %lld: stray write, 0x%02x became 0x%02x\n", name, block.size,
                   (long long)i - (long long)moat, block.before[i], block.after[i]);
}

static void release(struct block block)
{
    clReleaseMemObject(block.inner);
    clReleaseMemObject(block.whole);
    free(block.before);
    free(block.after);
}

static const char *buffer_name(size_t number)
{
    static char name[MAX_NAME];
    sprintf(name, "buffer %zu", number);
    return name;
}

#ifdef _POSIX_VERSION
/* A stray read changes no byte. It shows only as a fault, on a driver that works directly on host memory. */
enum { GUARD = 1 << 26, MAX_GUARDED = 256 };
static struct { char name[32]; uintptr_t start; size_t size; } guarded[MAX_GUARDED];
static size_t guarded_count;

/* Like `between_moats`, but the bytes end at an unreadable page, or begin at one if their alignment demands it. */
static struct block between_guards(listing contents, size_t size, const char *name)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), open = (size + page - 1) / page * page;
    unsigned char *start = mmap(NULL, open + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    int failed = start == MAP_FAILED || mprotect(start + GUARD, open, PROT_READ | PROT_WRITE);
    check(failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS, "mmap", CANNOT_RUN);
    start += GUARD + (size % alignment ? 0 : open - size);
    struct block block = {NULL, NULL, size, expand(contents, size, 0), NULL};
    cl_int error;
    block.inner = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, memcpy(start, block.before, size), &error);
    check(error, "clCreateBuffer", CANNOT_RUN);
    if (guarded_count < MAX_GUARDED) {
        snprintf(guarded[guarded_count].name, sizeof guarded->name, "%.31s", name);
        guarded[guarded_count].start = (uintptr_t)start;
        guarded[guarded_count++].size = size;
    }
    return block;
}

static void on_access(int number, siginfo_t *info, void *unused)
{
    for (size_t g = 0; g < guarded_count; g++) {
        long long offset = (long long)((uintptr_t)info->si_addr - guarded[g].start);
        if (offset >= -GUARD && offset < (long long)guarded[g].size + GUARD) {
            printf("FAULT: %s (%zu bytes), byte %lld: invalid access\n", guarded[g].name, guarded[g].size, offset);
            _Exit(FAULT);
        }
    }
    (void)unused;
    on_signal(number);
}
#endif

typedef struct block placement(listing contents, size_t size, const char *name);

/* PoCL crashes when it copies between an image and a sub-buffer, so copies go through the whole allocation. */
static cl_mem allocation(struct block block) { return block.whole ? block.whole : block.inner; }
static size_t start_in_allocation(struct block block) { return block.whole ? moat : 0; }

/* Several arguments may be the same image, so each launch makes one for each buffer. */
static cl_mem image_object(const struct argument *argument, cl_mem made[BUFFER_SLOTS])
{
    cl_mem *image = &made[argument->buffer];
    if (*image)
        return *image;
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = argument->cols, .image_height = argument->rows};
    size_t origin[3] = {0}, region[3] = {argument->cols, argument->rows, 1};
    cl_int error;
    *image = clCreateImage(context, CL_MEM_READ_WRITE, &argument->format, &shape, NULL, &error);
    check(error, "clCreateImage", CANNOT_RUN);
    struct block block = memory[argument->buffer];
    error = clEnqueueCopyBufferToImage(queue, allocation(block), *image, start_in_allocation(block), origin, region, 0,
                                       NULL, NULL);
    check(error, "clEnqueueCopyBufferToImage", CANNOT_RUN);
    return *image;
}

static void copy_back(const struct argument *argument, cl_mem image)
{
    size_t origin[3] = {0}, region[3] = {argument->cols, argument->rows, 1};
    struct block block = memory[argument->buffer];
    cl_int error = clEnqueueCopyImageToBuffer(queue, image, allocation(block), origin, region,
                                              start_in_allocation(block), 0, NULL, NULL);
    check(error, "clEnqueueCopyImageToBuffer", FAULT);
}

/* It is never released, since some drivers need it for as long as the kernel runs. */
static cl_int set_sampler(cl_kernel kernel, cl_uint index, const struct argument *argument)
{
    cl_int error;
    cl_sampler sampler = clCreateSampler(context, argument->sampler.normalized, argument->sampler.addressing,
                                         argument->sampler.filter, &error);
    check(error, "clCreateSampler", CANNOT_RUN);
    return clSetKernelArg(kernel, index, sizeof sampler, &sampler);
}

static void run(cl_program program, const struct launch *launch, placement *place)
{
    size_t count = 0;
    while (launch->arguments[count].kind != END)
        count++;
    struct block *tables = allocate(count * sizeof *tables);
    cl_mem images[BUFFER_SLOTS] = {0};
    cl_int error;
    cl_kernel kernel = clCreateKernel(program, launch->entry, &error);
    check(error, "clCreateKernel", CANNOT_RUN);
    for (cl_uint i = 0; launch->arguments[i].kind != END; i++) {
        const struct argument *argument = &launch->arguments[i];
        unsigned char *bytes = argument->bytes ? expand(argument->bytes, argument->size, 0) : NULL;
        cl_mem pointer = argument->kind == BUFFER ? memory[argument->buffer].inner : NULL;
        if (argument->kind == TABLE) {
            tables[i] = place(argument->bytes, argument->size, "a table");
            pointer = tables[i].inner;
        }
        if (argument->kind == IMAGE_OBJECT)
            pointer = image_object(argument, images);
        if (argument->kind == SAMPLER)
            error = set_sampler(kernel, i, argument);
        else if (argument->kind == VALUE || argument->kind == LOCAL)
            error = clSetKernelArg(kernel, i, argument->size, bytes);
        else
            error = clSetKernelArg(kernel, i, sizeof pointer, &pointer);
        check(error, "clSetKernelArg", CANNOT_RUN);
        free(bytes);
    }
    watch(RUN_SECONDS);
#ifdef _POSIX_VERSION
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_access, .sa_flags = SA_SIGINFO}, NULL);
#endif
    const size_t *local = launch->local[0] ? launch->local : NULL;
    error = clEnqueueNDRangeKernel(queue, kernel, launch->dimensions, NULL, launch->global, local, 0, NULL, NULL);
    check(error, "clEnqueueNDRangeKernel", FAULT);
    for (const struct argument *argument = launch->arguments; argument->kind != END; argument++)
        if (argument->kind == IMAGE_OBJECT)
            copy_back(argument, images[argument->buffer]);
    check(clFinish(queue), "clFinish", FAULT);
    for (size_t b = 0; b < BUFFER_SLOTS; b++)
        if (images[b])
            clReleaseMemObject(images[b]);
    for (size_t i = 0; i < count; i++)
        if (tables[i].whole) {
            download(tables[i]);
            find_stray_writes(tables[i], "a table");
            release(tables[i]);
        }
    free(tables);
    clReleaseKernel(kernel);
}

static void run_all(cl_program program, placement *place)
{
    for (size_t b = 0; buffers[b].before; b++)
        memory[b] = place(buffers[b].before, buffers[b].size, buffer_name(b));
    for (const struct launch *launch = launches; launch->entry; launch++)
        run(program, launch, place);
}

/* One element's bits, and how to read them. */
struct element { char kind; size_t size; uint64_t bits; };

static struct element load(char kind, size_t size, const unsigned char *bytes)
{
    struct element element = {kind, size, 0};
    while (size--)
        element.bits = element.bits << 8 | bytes[size]; /* little endian */
    return element;
}

static uint64_t sign_bit(struct element element) { return (uint64_t)1 << (8 * element.size - 1); }

/* A number that sorts as the element does. */
static uint64_t rank(struct element element)
{
    uint64_t sign = sign_bit(element);
    if (element.kind == 'f' && element.bits & sign)
        return ~element.bits & (sign - 1);
    return element.kind == 'u' ? element.bits : element.bits ^ sign;
}

/* C99 has no type for it: a sign, five bits of exponent and ten of fraction. */
static double half_value(uint64_t bits)
{
    uint64_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                 : (double)(exponent ? (1024 + fraction) << (exponent - 1) : fraction) / (1 << 24);
    return bits >> 15 ? -size : size;
}

static double value(struct element element)
{
    union { uint32_t bits; float value; } single = {(uint32_t)element.bits};
    union { uint64_t bits; double value; } wide = {element.bits};
    if (element.kind == 'f')
        return element.size == 2 ? half_value(element.bits) : element.size == 4 ? single.value : wide.value;
    return (double)rank(element) - (element.kind == 'i' ? (double)sign_bit(element) : 0);
}

static void show(const char *label, struct element element)
{
    printf("%s %.*g (0x%0*llx)", label, element.kind == 'f' && element.size <= 4 ? 9 : 17, value(element),
           (int)(2 * element.size), (unsigned long long)element.bits);
}

/* A range, expanded. */
struct bounds { char kind; unsigned char *lo, *hi, *nan; };

static int accepts(const struct bounds *bounds, size_t index, size_t size, const unsigned char *bytes)
{
    struct element got = load(bounds->kind, size, bytes);
    if (bounds->nan[index] && (got.kind != 'f' || value(got) != value(got)))
        return 1;
    return rank(load(got.kind, size, bounds->lo + index * size)) <= rank(got) &&
           rank(got) <= rank(load(got.kind, size, bounds->hi + index * size));
}

/* Elements that were to be written are then put back, so that any change left over is a stray write. */
static void judge_destination(const struct destination *destination)
{
    const struct image *image = &destination->image;
    size_t size = image->element_size, row_length = image->cols * image->channels, count = image->rows * row_length;
    struct bounds *bounds = allocate(destination->range_count * sizeof *bounds);
    for (size_t r = 0; r < destination->range_count; r++) {
        const struct range *range = &destination->ranges[r];
        bounds[r] = (struct bounds){range->kind, expand(range->lo, count * size, 0),
                                    expand(range->hi, count * size, 0), expand(range->nan, count, 0)};
    }
    for (size_t i = 0; i < count; i++) {
        size_t row = i / row_length, col = i % row_length / image->channels;
        if (mask.name && destination->range_count && !memory[mask.buffer].before[moat + mask.offset + row * mask.step + col])
            continue;
        size_t at = moat + image->offset + row * image->step + col * image->column_step;
        at += i % image->channels * image->channel_step;
        unsigned char *got = memory[image->buffer].after + at;
        int right = !destination->range_count;
        for (size_t r = 0; r < destination->range_count; r++)
            right |= accepts(&bounds[r], i, size, got);
        if (!right && fault_count++ < MAX_SHOWN) {
            printf("%s row %zu, column %zu, channel %zu:", image->name, row, col, i % image->channels);
            show(" got", load(bounds->kind, size, got));
            show(", expected", load(bounds->kind, size, bounds->lo + i * size));
            if (memcmp(bounds->lo + i * size, bounds->hi + i * size, size))
                show(" to", load(bounds->kind, size, bounds->hi + i * size));
            puts("");
        }
        memcpy(got, memory[image->buffer].before + at, size);
    }
    for (size_t r = 0; r < destination->range_count; r++) {
        free(bounds[r].lo);
        free(bounds[r].hi);
        free(bounds[r].nan);
    }
    free(bounds);
}

static void judge(void)
{
    for (size_t b = 0; buffers[b].before; b++)
        download(memory[b]);
    for (const struct destination *destination = destinations; destination->image.name; destination++)
        judge_destination(destination);
    for (size_t b = 0; buffers[b].before; b++)
        find_stray_writes(memory[b], buffer_name(b));
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0); /* a crash must not swallow what was printed */
    if (argc > 4) {
        printf("Usage: %s [DEVICE [KERNEL.cl [OPTIONS]]]\n", argv[0]);
        return CANNOT_RUN;
    }
    printf("Reported: %s\n", join(reported));
    open_device(argc > 1 && *argv[1] ? argv[1] : device_name);
    cl_program program = argc > 2 ? build_file(argv[2], argc > 3 ? argv[3] : "") : build(join(source), "", FAULT);
    for (int round = 0; round < ROUNDS; round++) {
        run_all(program, between_moats);
        judge();
        if (fault_count) {
            printf("FAULT: %zu wrong elements or stray bytes\n", fault_count);
            _Exit(FAULT); /* no tidying up: a stray write may have damaged the driver's memory */
        }
        for (size_t b = 0; buffers[b].before; b++)
            release(memory[b]);
    }
#ifdef _POSIX_VERSION
    cl_device_type type = 0;
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (type & CL_DEVICE_TYPE_CPU)
        run_all(program, between_guards);
#endif
    puts("RIGHT: the fault does not show");
    return RIGHT;
}
