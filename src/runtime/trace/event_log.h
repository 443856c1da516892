/* One thread's stream of events. The process keeps the start of its run, and a ring of the latest blocks. */
#ifndef LOCKSTEP_RUNTIME_TRACE_EVENT_LOG_H
#define LOCKSTEP_RUNTIME_TRACE_EVENT_LOG_H

#include "format/ledger.h"
#include "format/records.h"
#include "format/varint.h"

#define EVENT_MAX_SIZE ((size_t)4 * VARINT_MAX_SIZE)

/* All zeros keeps no events. */
struct event_log {
    uint8_t *at;
    uint8_t *limit; /* an event may start below it; NULL when a sync has to come first */
    struct block_header *block;
    uint64_t ticks;
    uint64_t object;

    uint32_t thread;
    uint32_t drop_countdown; /* events until the next try for a block */
    bool is_kept;
};

/* Gives room for an event after restating the open spans, or NULL. */
uint8_t *event_log_resume(struct event_log *log, struct span_stack *stack);
/* At the end of the thread, with every signal blocked. */
void event_log_close(struct event_log *log);

/* A checksum would double an event's cost, so these blocks get theirs when they are finalized. */
static inline void event_commit(struct event_log *log, uint8_t *end)
{
    log->at = end;
    __atomic_store_n(&log->block->fill, (uint64_t)(end - (uint8_t *)(log->block + 1)), __ATOMIC_RELEASE);
}

/* A varint, with no branch on the usual lengths, which no processor could predict. */
ALWAYS_INLINE uint8_t *event_put(uint8_t *out, uint64_t value)
{
    if (__builtin_expect(value >= 1 << 14, 0))
        return varint_put(out, value);
    unsigned is_long = value >= 0x80;
    out[0] = (uint8_t)(value | is_long << 7);
    out[1] = (uint8_t)(value >> 7);
    return out + 1 + is_long;
}

/* Comes before the event's change to the stack. Unless it gives NULL, event_commit must follow. */
ALWAYS_INLINE uint8_t *event_begin(struct event_log *log, struct span_stack *stack,
                                   enum event_operation operation, uint64_t value, struct moment now)
{
    if (!now.counts)
        log->limit = NULL;
    if (!log->is_kept || !now.counts)
        return NULL;
    uint8_t *out = (uintptr_t)log->at < (uintptr_t)log->limit ? log->at : event_log_resume(log, stack);
    if (!out)
        return NULL;
    uint64_t ticks = now.ticks - log->ticks;
    log->ticks = now.ticks;
    out = event_put(event_put(out, value << EVENT_OPERATION_BITS | operation), ticks);
    return out;
}

ALWAYS_INLINE uint8_t *event_put_object(struct event_log *log, uint8_t *out, uint64_t object)
{
    uint64_t change = object ^ log->object;
    log->object = object;
    return event_put(out, change);
}

ALWAYS_INLINE void event_add(struct event_log *log, struct span_stack *stack, enum event_operation operation,
                             uint64_t value, struct moment now)
{
    uint8_t *out = event_begin(log, stack, operation, value, now);
    if (out)
        event_commit(log, out);
}

#endif
