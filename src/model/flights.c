#include "model/flights.h"

#include "format/ledger.h"

/* Libraries send no larger message before its receive is posted. */
#define LARGEST_EAGER_BYTES (64 << 10)

/* A message, from when its first end is seen until both are, and its send is over. */
struct flight {
    struct queued queued;
    struct message message;
    struct pending_call *call; /* that has completed the end which came first, or NULL */
    bool is_queued;
    bool is_held;      /* by the request of its send */
    bool is_cut_short; /* its receive */
};

void flights_start(struct flights *flights, const struct trace *trace, struct pending_calls *calls)
{
    *flights = (struct flights){trace, calls, .is_blind = allocate(trace->images.count, sizeof(bool))};
    ARRAY_EACH (image, trace->images)
        flights->out_of_sight +=
            image->world != NO_INDEX && (!(image->flags & TRACE_KEEPS_EVENTS) || image->clock.has_pauses);
}

static void give_up(void *item, void *context)
{
    struct flight *flight = item;
    struct flights *flights = context;
    flights->unsent += flight->message.send.strand == NO_INDEX;
    let_go(flights->calls, flight->call);
}

uint64_t flights_finish(struct flights *flights)
{
    queues_drain(&flights->queued, give_up, flights);
    spares_free(&flights->spares);
    free(flights->is_blind);
    return flights->unsent;
}

void flights_note_blindness(struct flights *flights, uint32_t image, bool is_blind)
{
    flights->is_blind[image] = is_blind;
    flights->out_of_sight += is_blind ? 1 : (size_t)-1;
}

/* Otherwise the message would wait for its other end for ever. */
NOT_INLINED static bool peer_is_in_sight(const struct flights *flights, uint32_t strand,
                                         const struct channel *channel, int64_t time_ns)
{
    const struct trace *trace = flights->trace;
    const struct traced_image *peer = peer_image(trace, image_of_strand(trace, strand), channel->record.peer);
    return peer && (peer->flags & TRACE_KEEPS_EVENTS) && !flights->is_blind[peer - trace->images.items] &&
           !(peer->clock.has_pauses && clock_map_is_paused(&peer->clock, time_ns - peer->shift_ns));
}

static uint64_t number_of(const struct fact *fact)
{
    return fact->channel->partner ? fact->number : 0;
}

/* The flight whose other end is there, which then leaves its queue; or else a new one, or NULL. */
ALWAYS_INLINE struct flight *flight_for(struct flights *flights, uint32_t strand, const struct fact *fact,
                                        int64_t time_ns)
{
    uint64_t key = key_of_fact(flights->trace, strand, fact);
    struct flight *flight = queues_first(&flights->queued, key, number_of(fact));
    if (flight && (flight->message.send.strand == NO_INDEX) == (fact->kind == FACT_SEND)) {
        queues_remove(&flights->queued, &flight->queued);
        flight->is_queued = false;
        return flight;
    }
    if ((flights->out_of_sight > 0 || !fact->channel->partner) &&
        !peer_is_in_sight(flights, strand, fact->channel, time_ns))
        return NULL;
    flight = spare_take(&flights->spares, sizeof *flight);
    flight->message = (struct message){NO_ARRIVAL, NO_ARRIVAL};
    flight->call = NULL;
    flight->is_queued = true;
    flight->is_held = false;
    queues_append(&flights->queued, &flight->queued, key, number_of(fact));
    return flight;
}

static inline void land(struct flights *flights, struct flight *flight)
{
    const struct match_visitor *visitor = &flights->calls->visitor;
    if (visitor->on_message &&
        !(flight->is_cut_short && flight->message.received_ns < flight->message.send.time_ns))
        visitor->on_message(&flight->message, visitor->context);
    let_go(flights->calls, flight->call);
    flight->call = NULL;
    if (!flight->is_held)
        spare_give_back(&flights->spares, flight);
}

static inline void note_sender(const struct flights *flights, struct pending_call *receiving,
                               struct arrival send)
{
    keep_later(&receiving->call.sender, send);
    add_need(flights->calls, receiving, NEED_SENDER, send);
}

static inline void note_receiver(const struct flights *flights, struct pending_call *sending,
                                 const struct message *message)
{
    if (message->post.time_ns >= sending->call.time.to_ns)
        return;
    keep_later(&sending->call.receiver, message->post);
    if (message->post.time_ns > sending->call.time.from_ns || message->bytes > LARGEST_EAGER_BYTES)
        add_need(flights->calls, sending, NEED_RECEIVER, message->post);
}

struct flight *flights_send(struct flights *flights, struct pending_call *pending, const struct event *event)
{
    struct flight *flight =
        flight_for(flights, pending->call.strand, &event->fact, pending->call.time.from_ns);
    if (!flight)
        return NULL;
    flight->message.send = start_of(pending);
    flight->message.bytes = event->bytes;
    flight->is_held = event->fact.request != 0;
    if (!flight->is_queued) {
        note_sender(flights, flight->call, flight->message.send);
        land(flights, flight);
    } else if (!flight->is_held) {
        flight->call = hold(pending);
    }
    return event->fact.request ? flight : NULL;
}

void flights_end_send(struct flights *flights, struct flight *flight, struct pending_call *pending)
{
    flight->is_held = false;
    if (flight->is_queued) {
        flight->call = pending ? hold(pending) : NULL;
        return;
    }
    if (pending)
        note_receiver(flights, pending, &flight->message);
    spare_give_back(&flights->spares, flight);
}

void flights_withdraw(struct flights *flights, struct flight *flight)
{
    if (flight->is_queued)
        queues_remove(&flights->queued, &flight->queued);
    flight->is_queued = false;
}

void flights_receive(struct flights *flights, const struct receipt *receipt)
{
    struct pending_call *pending = receipt->call;
    struct flight *flight =
        flight_for(flights, pending->call.strand, &receipt->fact, pending->call.time.to_ns);
    if (!flight)
        return;
    flight->message.post = receipt->post.strand == NO_INDEX
                               ? (struct arrival){pending->call.strand, NO_INDEX, INT64_MIN}
                               : receipt->post;
    flight->message.received_ns = pending->call.time.to_ns;
    flight->is_cut_short = pending->is_cut_short;
    if (flight->is_queued) {
        flight->call = hold(pending);
        return;
    }
    note_sender(flights, pending, flight->message.send);
    if (flight->call)
        note_receiver(flights, flight->call, &flight->message);
    land(flights, flight);
}

void flights_probe(struct flights *flights, struct pending_call *pending, const struct fact *fact)
{
    const struct flight *flight = queues_first(
        &flights->queued, key_of_fact(flights->trace, pending->call.strand, fact), number_of(fact));
    if (flight)
        note_sender(flights, pending, flight->message.send);
}

void flight_prefetch(const struct flight *flight)
{
    prefetch(flight, sizeof *flight);
}

void flights_foresee(const struct flights *flights, const struct fact *fact, unsigned depth)
{
    const struct flight *likely = queues_likely_first(&flights->queued, fact->channel->key, number_of(fact));
    if (likely && depth == 1)
        flight_prefetch(likely);
    else if (likely && likely->call)
        prefetch(likely->call, sizeof *likely->call);
}
