#include "runtime/mpi/facts.h"

uint8_t *fact_put(uint8_t *out, uint32_t epoch, enum fact_kind kind, struct transfer transfer,
                  uint32_t request)
{
    struct channel *channel = transfer.channel;
    bool is_told = channel && channel->told_epoch == epoch;
    unsigned flags = (request ? FACT_HAS_REQUEST : 0) |
                     (is_told && transfer.bytes == channel->told_bytes ? 0 : FACT_HAS_BYTES);
    if (channel && channel->is_shared) {
        flags |= FACT_HAS_TAG;
    } else if (channel) {
        flags |= is_told && transfer.number == channel->told_number + 1 ? 0 : FACT_HAS_NUMBER;
        channel->told_epoch = epoch;
        channel->told_number = transfer.number;
        channel->told_bytes = transfer.bytes;
    }
    out = event_put_fact(out, kind, channel ? channel->id : 0, flags);
    out = flags & FACT_HAS_NUMBER ? event_put(out, transfer.number) : out;
    out = flags & FACT_HAS_BYTES ? event_put(out, transfer.bytes) : out;
    out = flags & FACT_HAS_REQUEST ? event_put(out, request) : out;
    return flags & FACT_HAS_TAG ? event_put(out, (uint32_t)transfer.tag) : out;
}
