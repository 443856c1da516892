#include "analysis/user_code.h"

#include <string.h>

#include "format/hash.h"
#include "model/bodies.h"
#include "util/text.h"

static bool is_mpi_wrapper(const char *name)
{
    for (int call = FIRST_MPI_CALL; text_starts_with(name, "MPI_") && call < CALL_COUNT; call++)
        if (strcmp(name, call_name(call)) == 0)
            return true;
    return false;
}

/* What the headers of the C and C++ libraries put into the user's own binary. */
static bool is_from_runtime_header(const struct function *function, const char *file)
{
    static const char *const prefixes[] = {"std::", "__gnu_cxx::", "__gthread_",  "_gfortran_",
                                           "MPI::", "PMPI::",      "boost::mpi::"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(function->name, prefixes[i]))
            return true;
    if (is_mpi_wrapper(function->name) || strcmp(function->name, "_start") == 0 ||
        text_ends_with(function->name, "@plt"))
        return true;
    const char *below = file ? strstr(file, "/usr/include/") : NULL;
    return file && (strstr(file, "/include/c++/") ||
                    (below && (strstr(below, "/bits/") || !strchr(below + strlen("/usr/include/"), '/'))));
}

static const struct frame *user_frame_at(const struct profile *profile, uint32_t index)
{
    const struct location *location = &profile->locations.items[index];
    if (profile->modules.items[location->module].role != ROLE_USER || location->is_linked_runtime)
        return NULL;
    for (uint32_t i = location->frame_count; i-- > 0;) {
        const struct frame *frame = &profile->frames.items[location->first_frame + i];
        if (!is_from_runtime_header(&profile->functions.items[frame->function], frame->file))
            return frame;
    }
    return NULL;
}

static bool has_real_name(const struct profile *profile, const struct frame *frame)
{
    return !function_is_nameless(&profile->functions.items[frame->function]);
}

/* A body is exact where its caller may have made a tail call, but in a stripped binary it has no name. A
   region in the C++ library's parallel algorithms goes by the user's call. */
static struct user_place user_place_of(const struct profile *profile, const struct place *place,
                                       const struct user_place *earlier_places)
{
    const struct frame *caller = NULL;
    uint32_t location = NO_INDEX;
    for (uint32_t i = 0; i < place->location_count && !caller; i++) {
        location = profile->trace.locations.items[place->first_location + i];
        enum module_role role = profile->modules.items[profile->locations.items[location].module].role;
        /* Then it was the tail call of a body, and the frames further out are of the code that forked. */
        if (place->outer != NO_PLACE && place->body == NO_INDEX &&
            (role == ROLE_LOCKSTEP || role == ROLE_OPENMP))
            break;
        caller = user_frame_at(profile, location);
    }
    const struct frame *body = place->body == NO_INDEX ? NULL : user_frame_at(profile, place->body);
    const struct frame *frame =
        body && (has_real_name(profile, body) || !caller || !has_real_name(profile, caller)) ? body : caller;
    if (!frame)
        return earlier_places[place->outer];
    return (struct user_place){frame, frame->line ? 0 : (body ? place->body : location) + 1};
}

struct user_place *find_user_places(const struct profile *profile)
{
    struct user_place *places = allocate(profile->trace.places.count, sizeof *places);
    for (size_t i = NO_PLACE + 1; i < profile->trace.places.count; i++)
        places[i] = user_place_of(profile, &profile->trace.places.items[i], places);
    return places;
}

uint32_t *find_user_functions(const struct profile *profile)
{
    uint32_t *functions = allocate(profile->nodes.count, sizeof *functions);
    functions[ROOT_NODE] = NO_INDEX;
    for (size_t i = ROOT_NODE + 1; i < profile->nodes.count; i++) {
        const struct frame *frame = user_frame_at(profile, profile->nodes.items[i].location);
        functions[i] = frame ? frame->function : functions[profile->nodes.items[i].parent];
    }
    return functions;
}

const struct frame *user_frame_of_node(const struct profile *profile, uint32_t node)
{
    const struct frame *frame = NULL;
    for (; node != ROOT_NODE && !frame; node = profile->nodes.items[node].parent)
        frame = user_frame_at(profile, profile->nodes.items[node].location);
    return frame;
}

uint64_t user_place_key(struct user_place place)
{
    if (!place.frame)
        return 0;
    uint64_t hash = hash_mix(hash_mix(1, (uintptr_t)place.frame->file), place.frame->line);
    return hash_mix(hash_mix(hash, place.frame->function), place.construct);
}
