/* Turns recorded stacks into call paths that read like the source. A worker's stack goes on from the code
   that forked its region, and what a runtime does is one label: waiting, idle, or its own work. */
#ifndef LOCKSTEP_MODEL_PATHS_H
#define LOCKSTEP_MODEL_PATHS_H

#include "model/profile.h"

enum path_style {
    PATHS_RAW,
    PATHS_LABELLED,
    PATHS_UNRECORDED, /* also labelled, for a process whose OpenMP runtime did not report its waits */
};

/* A stack from its outermost frame to some frame. All zeros is the empty one. */
struct path {
    uint32_t node;     /* where a sample that ends here is charged; NO_INDEX if that is lost */
    uint32_t base;     /* what a callee hangs from */
    uint32_t anchor;   /* the innermost frame of the user's, which a label hangs from */
    uint32_t waits_in; /* the first module after a hook or the OpenMP runtime since that frame, or 0 */
    uint8_t state;
    bool after_hook;
    bool is_wait;           /* it ends in a label of one */
    uint32_t openmp_module; /* that it passes through, or 0 */
};

struct path path_extend(struct profile *profile, enum path_style style, struct path path, uint32_t module,
                        uint64_t offset);

#endif
