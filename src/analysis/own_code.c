#include "analysis/own_code.h"

#include "analysis/tally.h"
#include "symbols/sources.h"

static const struct frame *innermost_own_frame(const struct profile *profile, const struct node *node)
{
    const struct location *location = &profile->locations.items[node->location];
    for (uint32_t i = location->frame_count; i-- > 0;) {
        const struct frame *frame = &profile->frames.items[location->first_frame + i];
        if (frame->file && source_is_users(frame->file, profile->modules.items[location->module].path))
            return frame;
    }
    return NULL;
}

/* Waiting is nothing to optimise, and in some runtimes cannot be told from their work. */
static bool node_is_in_runtime(const struct profile *profile, const struct node *node)
{
    const struct location *location = &profile->locations.items[node->location];
    return location->offset >= LABEL_OFFSET(0) || location->is_linked_runtime ||
           profile->modules.items[location->module].role == ROLE_LOCKSTEP;
}

struct own_hot_spot find_own_hot_spot(const struct profile *profile)
{
    AUTO_FREE uint32_t *owner_of_node = allocate(profile->nodes.count, sizeof *owner_of_node);
    AUTO_FREE int64_t *function_ns = allocate(profile->functions.count, sizeof *function_ns);
    AUTO_FREE int64_t *frame_ns = allocate(profile->frames.count, sizeof *frame_ns);
    const struct frame *frames = profile->frames.items;
    owner_of_node[ROOT_NODE] = NO_INDEX;
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct node *node = &profile->nodes.items[i];
        const struct frame *own = innermost_own_frame(profile, node);
        uint32_t owner = owner_of_node[i] = own ? (uint32_t)(own - frames)
                                            : node_is_mpi_call(profile, (uint32_t)i)
                                                ? NO_INDEX
                                                : owner_of_node[node->parent];
        if (owner != NO_INDEX && !node_is_in_runtime(profile, node)) {
            function_ns[frames[owner].function] += node->self_ns;
            frame_ns[owner] += node->self_ns;
        }
    }

    struct own_hot_spot hottest = {0};
    struct map first_on_line = {0};
    int64_t line_ns = 0;
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        if (frame_ns[i] == 0 || function_ns[frames[i].function] < hottest.function_ns)
            continue;
        struct key line = key_of_line(&frames[i]);
        uint32_t first = map_intern(&first_on_line, line.a, line.b, i);
        frame_ns[first] += first != i ? frame_ns[i] : 0;
        if (function_ns[frames[i].function] > hottest.function_ns || frame_ns[first] > line_ns) {
            hottest = (struct own_hot_spot){&frames[i], function_ns[frames[i].function]};
            line_ns = frame_ns[first];
        }
    }
    map_free(&first_on_line);
    return hottest;
}
