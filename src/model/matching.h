/* Matches sends with receives, and the members of each collective call, as the timeline passes. Its memory
   follows what is in flight. */
#ifndef LOCKSTEP_MODEL_MATCHING_H
#define LOCKSTEP_MODEL_MATCHING_H

#include "model/timeline.h"

/* When some thread entered a call. */
struct arrival {
    uint32_t strand; /* NO_INDEX for none */
    int64_t time_ns;
};

#define NO_ARRIVAL ((struct arrival){NO_INDEX, INT64_MIN})

/* One MPI call or run of polls, with the latest of those that it depended on. */
struct mpi_call {
    uint32_t strand;
    const struct site *site;
    struct interval time;
    struct arrival sender;   /* of what it received or probed */
    struct arrival receiver; /* who posted the receive of what it sent, before it ended */
    struct arrival member;   /* of its meetings */
    struct arrival source;   /* of a broadcast or scatter */
    bool is_unfinished;
    bool has_result;              /* it completed or found something */
    bool polls;                   /* more than once */
    const struct channel *polled; /* the first that it asked for, or NULL */
    uint64_t polled_count;
};

struct message {
    struct arrival send;
    struct arrival post;
    int64_t received_ns;
    uint64_t bytes;
};

/* Each may be NULL. A thread's calls come in order, apart from those that wait for a later match. */
struct match_visitor {
    void (*on_call)(const struct mpi_call *call, void *context);
    void (*on_message)(const struct message *message, void *context);
    void *context;
};

struct matching *matching_start(const struct trace *trace, struct match_visitor visitor);
void matching_take_step(struct matching *matching, const struct step *step);

typedef ARRAY(int64_t) instant_array;
/* Adds the start and the end of each call that has not been visited yet. */
void matching_list_pending(const struct matching *matching, instant_array *instants);

/* Visits the rest and frees it. Returns the number of receives whose sender has events and no such send. */
uint64_t matching_finish(struct matching *matching);

#endif
