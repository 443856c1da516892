/* Pairs the two ends of each message, when the steps of all processes pass in the order of time. */
#ifndef LOCKSTEP_MODEL_FLIGHTS_H
#define LOCKSTEP_MODEL_FLIGHTS_H

#include "model/pending_calls.h"
#include "util/queues.h"

struct flights {
    const struct trace *trace;
    struct pending_calls *calls;
    struct queues queued;
    struct spares spares;
    bool *is_blind;      /* by image */
    size_t out_of_sight; /* images that may be so now */
    uint64_t unsent;
};

void flights_start(struct flights *flights, const struct trace *trace, struct pending_calls *calls);
/* Lets go of the calls that still wait. Returns the number of receives without a send. */
uint64_t flights_finish(struct flights *flights);

/* Gives the flight if the send has a request, which must end it; or else NULL. */
struct flight *flights_send(struct flights *flights, struct pending_call *pending, const struct event *event);
/* `pending` is NULL if the request's end was not seen. */
void flights_end_send(struct flights *flights, struct flight *flight, struct pending_call *pending);
/* Before its end. */
void flights_withdraw(struct flights *flights, struct flight *flight);
void flights_receive(struct flights *flights, const struct receipt *receipt);
void flights_probe(struct flights *flights, struct pending_call *pending, const struct fact *fact);
/* The number of the image's threads without events has gone from 0 or to 0. */
void flights_note_blindness(struct flights *flights, uint32_t image, bool is_blind);

/* Prefetches for a receive: at depth 1 its likely flight, and at 2 the sender's call. */
void flights_foresee(const struct flights *flights, const struct fact *fact, unsigned depth);
/* Likewise for the end of a send. */
void flight_prefetch(const struct flight *flight);

#endif
