#include "runtime/mpi/abi.h"

#include "kernel/text.h"
#include "runtime/unwind/exports.h"

#define LONGEST_VERSION 8192

struct abi abi;

static const struct abi of_open_mpi = {ABI_OPEN_MPI,
                                       24,
                                       UINTPTR_MAX,
                                       .any_source = -1,
                                       .any_tag = -1,
                                       .proc_null = -2,
                                       .root = -4,
                                       .status_ignore = 0,
                                       .in_place = 1,
                                       .thread_serialized = 2,
                                       .thread_multiple = 3,
                                       .error_truncate = 15,
                                       .cartesian = 1,
                                       .graph = 2,
                                       .distributed_graph = 3};
static const struct abi of_mpich = {ABI_MPICH,
                                    20,
                                    UINT32_MAX,
                                    .any_source = -2,
                                    .any_tag = -1,
                                    .proc_null = -1,
                                    .root = -3,
                                    .status_ignore = 1,
                                    .in_place = UINTPTR_MAX,
                                    .world = 0x44000000,
                                    .comm_null = 0x04000000,
                                    .type_null = 0x0c000000,
                                    .request_null = 0x2c000000,
                                    .byte = 0x4c00010d,
                                    .no_op = 0x5800000e,
                                    .thread_serialized = 2,
                                    .thread_multiple = 3,
                                    .error_truncate = 14,
                                    .cartesian = 2,
                                    .graph = 1,
                                    .distributed_graph = 3};
static const struct abi of_standard = {ABI_STANDARD,
                                       32,
                                       UINTPTR_MAX,
                                       .any_source = -1,
                                       .any_tag = -2,
                                       .proc_null = -3,
                                       .root = -4,
                                       .status_ignore = 0,
                                       .in_place = 1,
                                       .world = 0x101,
                                       .comm_null = 0x100,
                                       .type_null = 0x200,
                                       .request_null = 0x180,
                                       .byte = 0x247,
                                       .no_op = 0x3d,
                                       .thread_serialized = 2048,
                                       .thread_multiple = 4096,
                                       .error_truncate = 15,
                                       .cartesian = 211,
                                       .graph = 212,
                                       .distributed_graph = 213};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* A layer that translates between ABIs may quote these, but does not start with them. */
static bool is_of_mpich_family(const char *version)
{
    return starts_with(version, "MPICH ") || starts_with(version, "MVAPICH") ||
           starts_with(version, "Intel(R) MPI") || starts_with(version, "=== ParaStation MPI") ||
           (starts_with(version, "MPI VERSION") && strstr(version, "CRAY MPICH"));
}

static bool has_standard_abi(const struct link_map *library)
{
    int (*get_version)(int *, int *) = export_of(library, "PMPI_Abi_get_version");
    int major = 0;
    int minor = 0;
    return get_version && get_version(&major, &minor) == 0 && major == 1;
}

/* The executable has a copy of each predefined object that it uses, and then that is the handle. */
static mpi_word open_mpi_object(const struct link_map *library, const char *name)
{
    void *copy = export_of(_r_debug.r_map, name);
    return (mpi_word)(copy ? copy : export_of(library, name));
}

static struct abi constants_of(const struct link_map *library, const char *version)
{
    if (has_standard_abi(library))
        return of_standard;
    if (!export_of(library, "ompi_mpi_comm_world"))
        return is_of_mpich_family(version) ? of_mpich : (struct abi){0};
    struct abi found = of_open_mpi;
    found.world = open_mpi_object(library, "ompi_mpi_comm_world");
    found.comm_null = open_mpi_object(library, "ompi_mpi_comm_null");
    found.type_null = open_mpi_object(library, "ompi_mpi_datatype_null");
    found.request_null = open_mpi_object(library, "ompi_request_null");
    found.no_op = open_mpi_object(library, "ompi_mpi_op_no_op");
    found.complete_request = open_mpi_object(library, "ompi_request_empty");
    return found;
}

static bool find_functions(const struct link_map *library, struct abi *found)
{
    bool has_all = true;
#define LOOK_UP(name) has_all &= (found->name = export_of(library, "PMPI_" #name)) != NULL;
    ABI_FUNCTIONS(LOOK_UP)
    found->witness = found->Initialized;
    return has_all;
}

static const struct link_map *owner_of(const void *function)
{
    struct loaded_object object;
    return function && loader_find((uintptr_t)function, NULL, &object) ? object.link : NULL;
}

static void describe_by_file(const struct link_map *library, char text[LIBRARY_TEXT_SIZE])
{
    const char *name = library ? library->l_name : "";
    for (const char *slash; (slash = strchr(name, '/'));)
        name = slash + 1;
    text_append(text, LIBRARY_TEXT_SIZE, name);
}

void abi_recognise(struct route route, char text[LIBRARY_TEXT_SIZE])
{
    static char version[LONGEST_VERSION + 1];
    const struct link_map *library =
        route.library ? owner_of(route.library) : exports_search_safely(own_link(), WITNESS).owner;
    int (*get_version)(char *, int *) = library ? export_of(library, "PMPI_Get_library_version") : NULL;
    int length = 0;
    if (!get_version || get_version(version, &length) != 0)
        version[0] = '\0';
    struct abi found = library ? constants_of(library, version) : (struct abi){0};
    abi = found.kind != ABI_UNKNOWN && find_functions(library, &found) ? found : (struct abi){0};
    version[strcspn(version, "\n,")] = text[0] = '\0';
    if (abi.kind == ABI_UNKNOWN)
        describe_by_file(library ? library : owner_of(route.function), text);
    else
        text_append(text, LIBRARY_TEXT_SIZE, version);
}
