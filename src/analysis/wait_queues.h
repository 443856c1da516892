/* The threads of one process that wait for each lock, condition or barrier. To charge each of a crowd for
   each short turn of another would cost the square of their number, so such turns are summed in the queue,
   and every waiter takes its part of the sum when it is next looked at. All zeros is an empty set. */
#ifndef LOCKSTEP_ANALYSIS_WAIT_QUEUES_H
#define LOCKSTEP_ANALYSIS_WAIT_QUEUES_H

#include "analysis/history.h"
#include "util/map.h"
#include "util/queues.h"
#include "util/spares.h"

struct summed_turns {
    uint64_t changes; /* of the holder too */
    int64_t length_ns;
    share_array shares;
};

struct wait_queue {
    struct queued queued;
    ARRAY(struct ticket *) tickets;
    uint32_t holder;       /* a strand, or NO_INDEX */
    int64_t turn_began_ns; /* when the last turn ended */
    struct summed_turns sum;
    int64_t summed_until_ns;
    uint32_t last_strand; /* had all summed turns since the next */
    int64_t last_strand_since_ns;
};

struct ticket {
    struct wait_queue *queue;
    uint32_t strand;
    uint32_t depth; /* of the wait among its thread's spans */
    uint32_t position;
    struct summed_turns taken;
};

struct wait_queues {
    struct queues by_object;
    struct spares spare_queues, spare_tickets;
};

/* A team is the object both of its barriers and of its ordered sections. */
enum queue_kind { QUEUE_FOR_RELEASE, QUEUE_AT_BARRIER };

/* NULL if nobody waits. */
struct wait_queue *wait_queue_of(const struct wait_queues *queues, uint64_t object, enum queue_kind kind);
struct ticket *wait_queue_join(struct wait_queues *queues, uint64_t object, enum queue_kind kind,
                               uint32_t strand, uint32_t depth, int64_t now_ns);
void wait_queue_leave(struct wait_queues *queues, struct ticket *ticket);
/* All waits must have left. */
void wait_queues_free(struct wait_queues *queues);

/* Whether a turn that ends now is one to be summed. */
bool wait_queue_is_crowded(const struct wait_queue *queue, int64_t now_ns);
/* `shares` are what that thread did in its turn. */
void wait_queue_sum_turn(struct wait_queue *queue, uint32_t strand, const share_array *shares,
                         int64_t now_ns);
/* Gives the length of the turns that were summed since the last call, and adds their shares. */
int64_t ticket_take_turns(struct ticket *ticket, share_array *shares);

#endif
