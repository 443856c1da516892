/* Writes what a call did among the events, and adds it to the totals. */
#ifndef LOCKSTEP_RUNTIME_MPI_FACTS_H
#define LOCKSTEP_RUNTIME_MPI_FACTS_H

#include "runtime/mpi/call.h"

ALWAYS_INLINE void fact_add(const struct mpi_call *call, enum fact_kind kind, const struct transfer *transfer,
                            uint32_t request)
{
    struct event_log *log = &call->tracer->events;
    struct channel *channel = transfer->channel;
    uint8_t *out = event_room(log, call->tracer->stack, call->end);
    if (!out)
        return;
    unsigned flags = request ? FACT_HAS_REQUEST : 0;
    if (channel) {
        bool is_told = channel->told_epoch == log->epoch;
        flags |= channel->is_shared                                        ? FACT_HAS_TAG
                 : is_told && transfer->number == channel->told_number + 1 ? 0
                                                                           : FACT_HAS_NUMBER;
        flags |= is_told && transfer->bytes == channel->told_bytes ? 0 : FACT_HAS_BYTES;
        channel->told_epoch = log->epoch;
        channel->told_number = transfer->number;
        channel->told_bytes = transfer->bytes;
    } else if (transfer->bytes) {
        flags |= FACT_HAS_BYTES;
    }
    out = event_put_fact(out, kind, channel ? channel->id : 0, flags);
    out = flags & FACT_HAS_NUMBER ? event_put(out, transfer->number) : out;
    out = flags & FACT_HAS_BYTES ? event_put(out, transfer->bytes) : out;
    out = flags & FACT_HAS_REQUEST ? event_put(out, request) : out;
    event_commit(log, flags & FACT_HAS_TAG ? event_put(out, (uint32_t)transfer->tag) : out);
}

/* Returns the site that counts it, or NULL. */
ALWAYS_INLINE struct site_record *fact_add_send(const struct mpi_call *call, const struct transfer *message,
                                                uint32_t request)
{
    if (!message->channel || !call->end.counts)
        return NULL;
    fact_add(call, FACT_SEND, message, request);
    struct site_record *site = site_for(&call->tracer->sites, CALL_MESSAGES, 0,
                                        messages_detail(message->channel->record->peer, message->bytes));
    if (site) {
        site->calls++;
        site->bytes += message->bytes;
    }
    return site;
}

#endif
