#include "config.h"
#include "trace/mpi/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

/* Each with its symbol in Open MPI and its value in the MPICH ABI. */
static const struct {
    const char *name;
    int bytes;
    const char *symbol;
    uint32_t value;
} predefined[] = {
    {"int8", 1, "ompi_mpi_char", 0x4c000101},
    {"int8", 1, "ompi_mpi_signed_char", 0x4c000118},
    {"int8", 1, "ompi_mpi_int8_t", 0x4c000137},
    {"uint8", 1, "ompi_mpi_byte", 0x4c00010d},
    {"uint8", 1, "ompi_mpi_unsigned_char", 0x4c000102},
    {"uint8", 1, "ompi_mpi_uint8_t", 0x4c00013b},
    {"int32", 4, "ompi_mpi_int", 0x4c000405},
    {"int32", 4, "ompi_mpi_int32_t", 0x4c000439},
    {"int32", 4, "ompi_mpi_integer4", 0x4c000430},
    {"uint32", 4, "ompi_mpi_unsigned", 0x4c000406},
    {"uint32", 4, "ompi_mpi_uint32_t", 0x4c00043d},
    {"int64", 8, "ompi_mpi_long", 0x4c000807},
    {"int64", 8, "ompi_mpi_long_long_int", 0x4c000809},
    {"int64", 8, "ompi_mpi_int64_t", 0x4c00083a},
    {"int64", 8, "ompi_mpi_integer8", 0x4c000831},
    {"uint64", 8, "ompi_mpi_unsigned_long", 0x4c000808},
    {"uint64", 8, "ompi_mpi_unsigned_long_long", 0x4c000819},
    {"uint64", 8, "ompi_mpi_uint64_t", 0x4c00083e},
    {"float", 4, "ompi_mpi_float", 0x4c00040a},
    {"float", 4, "ompi_mpi_real4", 0x4c000427},
    {"double", 8, "ompi_mpi_double", 0x4c00080b},
    {"double", 8, "ompi_mpi_real8", 0x4c000829},
    {"double", 8, "ompi_mpi_dblprec", 0x4c00081f},
    {"max", 0, "ompi_mpi_op_max", 0x58000001},
    {"min", 0, "ompi_mpi_op_min", 0x58000002},
    {"sum", 0, "ompi_mpi_op_sum", 0x58000003},
    {"prod", 0, "ompi_mpi_op_prod", 0x58000004},
    {"land", 0, "ompi_mpi_op_land", 0x58000005},
    {"band", 0, "ompi_mpi_op_band", 0x58000006},
    {"lor", 0, "ompi_mpi_op_lor", 0x58000007},
    {"bor", 0, "ompi_mpi_op_bor", 0x58000008},
    {"lxor", 0, "ompi_mpi_op_lxor", 0x58000009},
    {"bxor", 0, "ompi_mpi_op_bxor", 0x5800000a},
    {"minloc", 0, "ompi_mpi_op_minloc", 0x5800000b},
    {"maxloc", 0, "ompi_mpi_op_maxloc", 0x5800000c},
};
enum { PREDEFINED = sizeof predefined / sizeof *predefined };

CpMpiLibrary cp_mpi;
CpMpiConstant cp_mpi_constants[(1 << CP_MPI_CONSTANT_BITS) + PREDEFINED];

typedef struct {
    int skip;
    char path[PATH_MAX];
} Search;

static int copy_path(struct dl_phdr_info *object, size_t size, void *data)
{
    Search *search = data;
    (void)size;
    if (search->skip-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

static bool is_ours(const void *address)
{
    Dl_info theirs, ours;
    return dladdr(address, &theirs) && dladdr(&cp_mpi, &ours) && theirs.dli_fbase == ours.dli_fbase;
}

/* Python and its like load MPI privately, where only a search of each library finds it. */
static void *find_in_private_libraries(const char *name)
{
    for (int index = 1;; index++) {
        Search search = {.skip = index};
        if (!dl_iterate_phdr(copy_path, &search))
            return NULL;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        void *found = library ? dlsym(library, name) : NULL;
        if (found && !is_ours(found))
            return found; /* and the library stays loaded */
        if (library)
            dlclose(library);
    }
}

void *cp_mpi_find_next(const char *name)
{
    void *found = dlsym(RTLD_NEXT, name);
    return found ? found : find_in_private_libraries(name);
}

/* The executable's copy of a variable is the one that counts. */
static CpMpiHandle find_object(const char *name)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    return (CpMpiHandle)(found ? found : find_in_private_libraries(name));
}

static CpMpiLibrary describe_open_mpi(void)
{
    return (CpMpiLibrary){.mask = UINTPTR_MAX,
                          .handle_bytes = sizeof(void *),
                          .status_bytes = 24,
                          .source_offset = 0,
                          .in_place = (void *)1,
                          .status_ignore = NULL,
                          .world = find_object("ompi_mpi_comm_world"),
                          .self = find_object("ompi_mpi_comm_self"),
                          .comm_null = find_object("ompi_mpi_comm_null"),
                          .type_null = find_object("ompi_mpi_datatype_null"),
                          .byte = find_object("ompi_mpi_byte"),
                          .complete_mask = UINTPTR_MAX,
                          .complete = find_object("ompi_request_empty"),
                          .proc_null = -2};
}

static CpMpiLibrary describe_mpich(void)
{
    return (CpMpiLibrary){.mask = UINT32_MAX,
                          .handle_bytes = sizeof(int),
                          .status_bytes = 20,
                          .source_offset = 8,
                          .in_place = (void *)UINTPTR_MAX,
                          .status_ignore = (void *)1,
                          .world = 0x44000000,
                          .self = 0x44000001,
                          .comm_null = 0x04000000,
                          .type_null = 0x0c000000,
                          .byte = 0x4c00010d,
                          .complete_mask = 0xfc000000,
                          .complete = 0x6c000000,
                          .proc_null = -1};
}

bool cp_mpi_identify(void)
{
    bool open_mpi = find_object("ompi_mpi_comm_world");
    if (sizeof(void *) != 8 || (!open_mpi && !find_object("MPIR_Dup_fn")))
        return false;
    cp_mpi = open_mpi ? describe_open_mpi() : describe_mpich();
    for (int i = 0; i < PREDEFINED; i++) {
        CpMpiHandle handle = open_mpi ? find_object(predefined[i].symbol) : predefined[i].value;
        if (handle)
            *(CpMpiConstant *)cp_mpi_constant(handle) =
                (CpMpiConstant){handle, predefined[i].name, predefined[i].bytes};
    }
    return (cp_mpi.comm_rank = cp_mpi_find_next("PMPI_Comm_rank")) &&
           (cp_mpi.comm_size = cp_mpi_find_next("PMPI_Comm_size")) &&
           (cp_mpi.comm_test_inter = cp_mpi_find_next("PMPI_Comm_test_inter")) &&
           (cp_mpi.comm_group = cp_mpi_find_next("PMPI_Comm_group")) &&
           (cp_mpi.group_translate_ranks = cp_mpi_find_next("PMPI_Group_translate_ranks")) &&
           (cp_mpi.group_free = cp_mpi_find_next("PMPI_Group_free")) &&
           (cp_mpi.type_size_x = cp_mpi_find_next("PMPI_Type_size_x")) &&
           (cp_mpi.get_elements_x = cp_mpi_find_next("PMPI_Get_elements_x")) &&
           (cp_mpi.get_library_version = cp_mpi_find_next("PMPI_Get_library_version"));
}
