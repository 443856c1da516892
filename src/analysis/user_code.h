/* The user's code is everything but the runtimes of C, C++, Fortran, OpenMP, MPI and GPUs, and Lockstep. */
#ifndef LOCKSTEP_ANALYSIS_USER_CODE_H
#define LOCKSTEP_ANALYSIS_USER_CODE_H

#include "model/profile.h"

struct user_place {
    const struct frame *frame; /* NULL if no code of the user's is known there */
    uint32_t construct;        /* without a line, the location of the body or the call, plus 1; else 0 */
};

/* For each of the trace's places, where the user's code made the call, or has the directive. Allocated. */
struct user_place *find_user_places(const struct profile *profile);

/* For each node, its innermost function of the user's, or NO_INDEX. Allocated. */
uint32_t *find_user_functions(const struct profile *profile);

/* The innermost frame of the user's on a path, or NULL. */
const struct frame *user_frame_of_node(const struct profile *profile, uint32_t node);

/* Equal for places that a view shows as one. */
uint64_t user_place_key(struct user_place place);

#endif
