/* Matches sends with receives, and the members of each collective call, as the timeline passes. Its memory
   follows what is in flight. */
#ifndef LOCKSTEP_MODEL_MATCHING_H
#define LOCKSTEP_MODEL_MATCHING_H

#include "model/timeline.h"

/* When some thread entered a call. */
struct arrival {
    uint32_t strand; /* NO_INDEX for none */
    uint32_t mark;   /* the visitor's own name for that moment */
    int64_t time_ns;
};

#define NO_ARRIVAL ((struct arrival){NO_INDEX, NO_INDEX, INT64_MIN})

typedef ARRAY(struct arrival) arrival_array;

enum need_kind { NEED_SENDER, NEED_RECEIVER, NEED_SOURCE, NEED_MEMBERS, NEED_TASK, NEED_JOINED };

/* An arrival that a call could not have ended without, whether or not it came late. */
struct need {
    struct arrival arrival;
    enum need_kind kind;
};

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
    uint32_t start_mark, end_mark;
    uint32_t need_count; /* 0 unless the visitor has marks */
    struct need *needs;
};

/* A member of a broadcast waits for its source, and only through the library's tree for any other. */
static inline struct arrival last_needed_member(const struct mpi_call *call, int64_t from_ns)
{
    bool source_was_late = call->source.strand != NO_INDEX && call->source.time_ns > from_ns;
    return source_was_late && call->member.time_ns - call->source.time_ns <= call->source.time_ns - from_ns
               ? call->source
               : call->member;
}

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
    /* A visitor that has these three is told every need. They name a call's start and its end, and the moment
       at which all of a meeting's `members` were there. */
    uint32_t (*mark_start)(uint32_t strand, void *context);
    uint32_t (*mark_end)(const struct mpi_call *call, void *context);
    struct arrival (*mark_meeting)(const arrival_array *members, bool is_blocking, void *context);
    bool sees_all_members; /* so a meeting can be kept until the last has come */
    struct far_ends
        *far_ends; /* if not NULL, the steps are of one image at a time, and this has the other ends */
};

struct matching *matching_start(const struct trace *trace, struct match_visitor visitor);
void matching_take_step(struct matching *matching, const struct step *step);
/* For a visitor's foresight. */
void matching_foresee(const struct matching *matching, const struct step *step, unsigned stage);

/* With far ends, after each image: visits the rest of its calls. */
void matching_finish_image(struct matching *matching, uint32_t image);

/* Visits the rest and frees it. Returns the number of receives whose sender has events and no such send,
   unless there are far ends. */
uint64_t matching_finish(struct matching *matching);

#endif
