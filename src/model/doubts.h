/* Receives match in the order of their posting, but a rank numbers some only when they end. So one that ends
   before an earlier one with a wildcard, or one that may be cancelled, is held here until its own number is
   sure. */
#ifndef LOCKSTEP_MODEL_DOUBTS_H
#define LOCKSTEP_MODEL_DOUBTS_H

#include "model/pending_calls.h"

/* Of one process. All zeros is an empty one. */
struct doubts {
    ARRAY(struct doubt {
        const struct channel *channel;
        uint64_t order;
        uint32_t request;
    }) open;
    ARRAY(struct receipt) held;
};

void doubts_add(struct doubts *doubts, const struct channel *channel, uint64_t order, uint32_t request);
/* The request has ended: with this receipt, whose number may change; or with none, if it was cancelled. */
void doubts_resolve(struct doubts *doubts, uint32_t request, struct receipt *receipt);
/* Its end will not be seen. */
void doubts_drop(struct doubts *doubts, uint32_t request);

/* False if its number is sure. */
bool doubts_hold(struct doubts *doubts, const struct receipt *receipt);
/* Takes out one that has become sure, if there is one. */
bool doubts_release(struct doubts *doubts, struct receipt *receipt);

#endif
