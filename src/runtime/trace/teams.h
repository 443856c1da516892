/* Parallel regions, tasks and their waits, whichever OpenMP runtime reports them. These take the claim
   themselves. */
#ifndef LOCKSTEP_RUNTIME_TRACE_TEAMS_H
#define LOCKSTEP_RUNTIME_TRACE_TEAMS_H

#include "runtime/trace/places.h"

/* The regions that one thread forks at one depth of nesting. Workers read its first cache line only. */
struct team {
    void *passed[4]; /* for the wrapper of the runtime */
    const struct place *place;
    uint64_t turn;
    uint64_t previous_end;
    uint64_t id;

    _Alignas(64) struct team_record *record;
    struct team *inner;
    struct span region;
    struct span member;
    uint64_t last_end;
    uint32_t size;
    int runtime_level; /* for the wrapper of the runtime, too */
};

/* Without a team the region goes unrecorded, and the rest must not be called for it. */
struct team *team_fork(struct caller caller, uintptr_t body);
/* By each member, round the region's body. `span` is what the first gave. */
struct span team_member_begins(struct team *team, uint32_t number, uint32_t size);
void team_member_arrives(struct span member);
void team_join(struct team *team);
/* The innermost one that this thread has forked and not joined, or NULL. */
struct team *team_innermost(void);
/* The innermost one that this thread is a member of, or NULL. */
const struct team *team_of_member(void);

/* Before a thread ends. */
void team_worker_ends(void);
/* Whether the innermost span is the closing barrier of a region that is over. */
bool team_worker_is_idle(const struct tracer *tracer);

/* For a construct inside a region, whose return address is in the user's code. The claim is held. */
struct site_record *construct_site(struct tracer *tracer, enum call call, uintptr_t return_address);
/* A wait at such a construct. `object` may be NULL. */
struct span construct_begin(enum call call, struct caller caller, const void *object, uint32_t holder);

/* The claim is held. */
struct span task_enter(struct tracer *tracer, const struct place *place, bool resumed);

#endif
