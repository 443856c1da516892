/* Finds the members of each collective call, when the steps of all processes pass in the order of time. */
#ifndef LOCKSTEP_MODEL_MEETINGS_H
#define LOCKSTEP_MODEL_MEETINGS_H

#include "model/pending_calls.h"
#include "util/queues.h"

/* All but the first two start as zeros. */
struct meetings {
    const struct trace *trace;
    struct pending_calls *calls;
    struct queues open;
    struct spares spares;
};

struct seat {
    struct meeting *meeting; /* or NULL */
    enum meeting_need need;
    bool is_blocking;
};

struct seat meetings_join(struct meetings *meetings, const struct pending_call *pending,
                          const struct event *event);
/* `pending` is NULL if the member's end was not seen. */
void meetings_leave(struct meetings *meetings, struct seat *seat, struct pending_call *pending);
void meetings_finish(struct meetings *meetings);

#endif
