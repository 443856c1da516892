/* What Lockstep uses of OpenMP 5's tool interface, with the standard's numbers. GCC has no header. */
#ifndef LOCKSTEP_RUNTIME_OPENMP_OMPT_INTERFACE_H
#define LOCKSTEP_RUNTIME_OPENMP_OMPT_INTERFACE_H

#include <stdint.h>

enum ompt_event {
    OMPT_PARALLEL_BEGIN = 3,
    OMPT_PARALLEL_END = 4,
    OMPT_TASK_CREATE = 5,
    OMPT_TASK_SCHEDULE = 6,
    OMPT_IMPLICIT_TASK = 7,
    OMPT_SYNC_REGION_WAIT = 16,
    OMPT_MUTEX_RELEASED = 17,
    OMPT_MUTEX_ACQUIRE = 26,
    OMPT_MUTEX_ACQUIRED = 27,
    OMPT_NEST_LOCK = 28,
};

enum { OMPT_SCOPE_BEGIN = 1 };
enum { OMPT_PARALLEL_LEAGUE = 0x40000000 };
enum { OMPT_TASK_IMPLICIT = 0x2, OMPT_TASK_EXPLICIT = 0x4, OMPT_TASK_TASKWAIT = 0x10 };
enum { OMPT_TASK_MERGEABLE = 0x40000000 };

enum ompt_sync_region {
    OMPT_BARRIER_IMPLICIT = 2, /* before OpenMP 5.1, of a worksharing construct or of the region */
    OMPT_TASKWAIT = 5,
    OMPT_TASKGROUP = 6,
    OMPT_REDUCTION = 7,
    OMPT_BARRIER_IMPLICIT_PARALLEL = 9,
    OMPT_BARRIER_TEAMS = 10,
};

enum ompt_mutex {
    OMPT_TEST_LOCK = 2,
    OMPT_TEST_NEST_LOCK = 4,
    OMPT_CRITICAL = 5,
    OMPT_ATOMIC = 6,
    OMPT_ORDERED = 7,
};

enum ompt_task_status {
    OMPT_TASK_COMPLETE = 1,
    OMPT_TASK_YIELD = 2,
    OMPT_TASK_CANCEL = 3,
    OMPT_TASK_DETACH = 4,
    OMPT_TASK_SWITCH = 7,
    OMPT_TASKWAIT_COMPLETE = 8,
};

union ompt_data {
    uint64_t value;
    void *pointer;
};

typedef void *ompt_lookup(const char *name);

struct ompt_tool {
    int (*initialize)(ompt_lookup *lookup, int device, union ompt_data *data);
    void (*finalize)(union ompt_data *data);
    union ompt_data data;
};

typedef struct ompt_tool *ompt_starter(unsigned version, const char *runtime);

#endif
