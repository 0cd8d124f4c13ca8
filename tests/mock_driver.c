// An OpenCL driver for tests: PoCL, with text put before each program and with other claims about its device.
// See mock_driver.py for the environment variables.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static cl_icd_dispatch real;

static cl_program create_program(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                                 cl_int *error)
{
    const char *all_texts[count + 1];
    size_t all_lengths[count + 1];
    all_texts[0] = getenv("MOCK_DRIVER_PRELUDE");
    all_lengths[0] = strlen(all_texts[0]);
    for (cl_uint i = 0; i < count; i++) {
        all_texts[i + 1] = texts[i];
        all_lengths[i + 1] = lengths && lengths[i] ? lengths[i] : strlen(texts[i]);
    }
    return real.clCreateProgramWithSource(context, count + 1, all_texts, all_lengths, error);
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *size)
{
    const char *claim = name == CL_DEVICE_VERSION              ? getenv("MOCK_DRIVER_VERSION")
                        : name == CL_DEVICE_PROFILE            ? getenv("MOCK_DRIVER_PROFILE")
                        : name == CL_DEVICE_SINGLE_FP_CONFIG   ? getenv("MOCK_DRIVER_SINGLE_FP_CONFIG")
                        : name == CL_DEVICE_MAX_MEM_ALLOC_SIZE ? getenv("MOCK_DRIVER_MAX_ALLOCATION")
                                                               : NULL;
    if (!claim)
        return real.clGetDeviceInfo(device, name, room, value, size);
    int is_text = name == CL_DEVICE_VERSION || name == CL_DEVICE_PROFILE;
    cl_ulong number = strtoull(claim, NULL, 10);
    size_t needed = is_text ? strlen(claim) + 1 : sizeof number;
    if (value && room < needed)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, is_text ? (const void *)claim : &number, needed);
    if (size)
        *size = needed;
    return CL_SUCCESS;
}

static void *from_pocl(const char *name)
{
    void *(*find)(const char *) = dlsym(dlopen(POCL_LIBRARY, RTLD_NOW), "clGetExtensionFunctionAddress");
    return find(name);
}

static cl_int platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    clIcdGetPlatformIDsKHR_fn list = from_pocl("clIcdGetPlatformIDsKHR");
    cl_int status = list(room, platforms, count);
    if (status == CL_SUCCESS && platforms && !real.clGetDeviceInfo) {
        // Every object of a driver starts with a pointer to its one dispatch table, which may be read-only.
        cl_icd_dispatch *table = *(cl_icd_dispatch **)platforms[0];
        uintptr_t page = (uintptr_t)table & -(uintptr_t)getpagesize();
        mprotect((void *)page, (uintptr_t)(table + 1) - page, PROT_READ | PROT_WRITE);
        real = *table;
        table->clCreateProgramWithSource = create_program;
        table->clGetDeviceInfo = device_info;
    }
    return status;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? from_pocl(name) : (void *)platform_ids;
}
