/* The events and samples of all threads, in the order of time. It holds one block for each living thread. */
#ifndef LOCKSTEP_MODEL_TIMELINE_H
#define LOCKSTEP_MODEL_TIMELINE_H

#include "model/event_stream.h"
#include "model/profile.h"

enum step_kind { STEP_THREAD_STARTS, STEP_EVENT, STEP_SAMPLE, STEP_THREAD_ENDS };

struct step {
    enum step_kind kind;
    uint32_t strand;
    int64_t time_ns;     /* in the run, with the image's correction and shift, and held within its window */
    int64_t recorded_ns; /* the same on the image's own clock, which leaves out its pauses; if asked for */
    const struct event *event; /* all zeros in another kind of step */
    const struct site *site;   /* of an event that has one */
    uint32_t node;             /* of a sample, which is within the window */
    bool is_waiting;
    int64_t weight_ns;
};

enum {
    WITH_SAMPLES = 1 << 0,
    WITH_RECORDED_TIMES = 1 << 1,
    WITH_WAITING_SAMPLES = 1 << 2,
    ONLY_MPI_THREADS = 1 << 3
};

#define FORESIGHT_STAGES 5

struct step_visitor {
    void (*visit)(const struct step *step, void *context);
    void *context;
    /* May be NULL, and must change nothing. Among many threads it is shown a thread's next step once in each
       stage, and prefetches what `visit` will need; each time what lies one pointer further. */
    void (*foresee)(const struct step *step, unsigned stage, void *context);
};

/* Threads of images without events are left out. Returns false if some events were damaged. */
bool timeline_walk(const struct profile *profile, unsigned extras, struct step_visitor visitor);
/* Of a row of threads only. */
bool timeline_walk_strands(const struct profile *profile, uint32_t first, uint32_t end, unsigned extras,
                           struct step_visitor visitor);

#endif
