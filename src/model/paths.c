#include "model/paths.h"

enum { IN_PROGRAM, IN_WORKERS_START, IN_OPENMP, IN_GPU };

static bool is_wait_label(uint64_t marker)
{
    return marker >= MARKER_AT_BARRIER && marker <= MARKER_IDLE;
}

static struct path extend_raw(struct profile *profile, struct path path, uint32_t module, uint64_t offset)
{
    if (module == MARKER_MODULE && offset == MARKER_TEAM)
        return (struct path){0};
    path.is_wait = module == MARKER_MODULE && is_wait_label(offset);
    if (path.is_wait)
        return path;
    path.node = profile_node(profile, path.base, module, offset);
    if (profile->modules.items[module].role != ROLE_LOCKSTEP)
        path.base = path.node;
    return path;
}

/* A signal handler that interrupts a wait is no part of it, and has a frame of the user's after the hook. */
static struct path add_label(struct profile *profile, struct path path, enum marker label)
{
    path.is_wait = path.waits_in != 0 || path.after_hook;
    uint32_t leaf = profile->nodes.items[path.node].location;
    bool in_lockstep = leaf != NO_INDEX &&
                       profile->modules.items[profile->locations.items[leaf].module].role == ROLE_LOCKSTEP;
    if (path.waits_in != 0 && !in_lockstep)
        path.node = profile_node(profile, path.anchor, path.waits_in, LABEL_OFFSET(label));
    return path;
}

static struct path add_system_frame(struct profile *profile, enum path_style style, struct path path,
                                    uint32_t module, uint64_t offset)
{
    if (path.after_hook && !path.waits_in)
        path.waits_in = module;
    if (path.state == IN_WORKERS_START || path.state == IN_GPU ||
        (path.state == IN_OPENMP && style == PATHS_UNRECORDED))
        return path;
    /* It may be a body's tail call, so it stays in view. */
    path.node = path.base =
        profile_node(profile, path.state == IN_OPENMP ? path.node : path.base, module, offset);
    path.state = IN_PROGRAM;
    return path;
}

/* The first frame says what was asked of the GPU. */
static struct path add_gpu_frame(struct profile *profile, struct path path, uint32_t module, uint64_t offset)
{
    if (path.state != IN_GPU) {
        path.base = profile_node(profile, path.base, module, offset);
        path.node = profile_node(profile, path.base, module, LABEL_OFFSET(MARKER_GPU_RUNTIME));
    }
    path.state = IN_GPU;
    return path;
}

struct path path_extend(struct profile *profile, enum path_style style, struct path path, uint32_t module,
                        uint64_t offset)
{
    if (style == PATHS_RAW)
        return extend_raw(profile, path, module, offset);
    enum module_role role = profile->modules.items[module].role;
    if (role == ROLE_MARKER && is_wait_label(offset))
        return add_label(profile, path, (enum marker)offset);
    if (role == ROLE_MARKER && offset == MARKER_TEAM)
        return (struct path){path.base, path.base, path.anchor, .state = IN_WORKERS_START};
    if (role != ROLE_USER) /* the raw stacks have it, and must find its name in a finalized experiment */
        profile_need_location(profile, module, offset);
    switch (role) {
    case ROLE_SYSTEM:
        return add_system_frame(profile, style, path, module, offset);
    case ROLE_GPU:
        return add_gpu_frame(profile, path, module, offset);
    case ROLE_OPENMP:
        path.node = profile_node(profile, path.base, module, LABEL_OFFSET(MARKER_OPENMP_RUNTIME));
        path.waits_in = path.openmp_module = module;
        path.state = IN_OPENMP;
        return path;
    case ROLE_LOCKSTEP:
        path.node = profile_node(profile, path.base, module, offset);
        path.after_hook = true;
        path.state = path.state == IN_GPU ? IN_GPU : IN_PROGRAM;
        return path;
    default:
        path.node = profile_node(profile, path.base, module, offset);
        return (struct path){path.node, path.node, path.node, .openmp_module = path.openmp_module};
    }
}
