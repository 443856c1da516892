#include "model/event_stream.h"

#include "format/ledger.h"

void event_stream_open(struct event_stream *stream, const struct trace *trace, const struct strand *strand)
{
    const struct traced_image *image = &trace->images.items[strand->image];
    *stream = (struct event_stream){image, strand, trace->sites.items + strand->first_site,
                                    .ticks = clock_map_ticks(&image->clock, strand->start_ns)};
}

void event_stream_close(struct event_stream *stream)
{
    free(stream->payload.items);
    free(stream->open_sites.items);
    free(stream->queue.items);
    free(stream->told.items);
    *stream = (struct event_stream){.is_damaged = stream->is_damaged};
}

static enum call call_of(const struct event_stream *stream, uint64_t site)
{
    return site < stream->strand->site_count ? stream->sites[site].call : CALL_COUNT;
}

static inline void enqueue(struct event_stream *stream, struct event event)
{
    ARRAY_RESERVE(stream->queue, stream->queue.count + 1);
    event.ticks = stream->ticks;
    stream->queue.items[stream->queue.count++] = event;
}

static void advance_to(struct event_stream *stream, uint64_t ticks)
{
    stream->ticks = ticks > stream->ticks && ticks < MOST_TICKS ? ticks : stream->ticks;
}

static void leave_down_to(struct event_stream *stream, size_t depth, bool is_cut)
{
    while (stream->open_sites.count > depth)
        enqueue(stream,
                (struct event){HAPPENS_LEAVE, .site = stream->open_sites.items[--stream->open_sites.count],
                               .is_cut = is_cut});
}

NOT_INLINED static void begin_gap(struct event_stream *stream)
{
    leave_down_to(stream, 0, true);
    if (!stream->in_gap)
        enqueue(stream, (struct event){HAPPENS_GAP_BEGINS});
    stream->in_gap = true;
}

/* Makes the open spans those that the thread says it had at that time. */
static void restate(struct event_stream *stream, uint64_t ticks, const struct open_span *spans, size_t depth)
{
    advance_to(stream, ticks);
    if (stream->in_gap)
        enqueue(stream, (struct event){HAPPENS_GAP_ENDS});
    stream->in_gap = false;
    size_t same = 0;
    while (same < depth && same < stream->open_sites.count &&
           spans[same].site == stream->open_sites.items[same])
        same++;
    leave_down_to(stream, same, true);
    for (const struct open_span *span = spans + same; span < spans + depth; span++) {
        ARRAY_PUSH(stream->open_sites, span->site);
        enqueue(stream, (struct event){HAPPENS_ENTER, .site = span->site, .object = span->object,
                                       .holder = span->holder, .is_cut = true});
    }
}

NOT_INLINED static void read_sync(struct event_stream *stream, uint64_t depth)
{
    struct cursor *block = &stream->block;
    uint64_t ticks = cursor_varint(block);
    block->failed |= depth > MAX_OPEN_SPANS || ticks >= MOST_TICKS;
    AUTO_FREE struct open_span *spans = allocate(block->failed ? 0 : depth, sizeof *spans);
    for (size_t i = 0; i < depth && !block->failed; i++) {
        uint64_t site = cursor_varint(block);
        spans[i].site = (uint32_t)site;
        spans[i].object = cursor_varint(block);
        spans[i].holder = (uint32_t)cursor_varint(block);
        block->failed |= !call_is_span(call_of(stream, site));
    }
    stream->object = 0;
    stream->written_ticks = ticks;
    if (!block->failed)
        restate(stream, ticks, spans, depth);
}

static bool read_span_event(struct event_stream *stream, unsigned operation, uint64_t value,
                            struct event *event)
{
    index_array *open = &stream->open_sites;
    if (operation == EVENT_LEAVE) {
        *event = (struct event){HAPPENS_LEAVE, .site = open->count ? open->items[open->count - 1] : 0,
                                .bytes = value / 2, .is_cut = value % 2};
        return open->count > 0 && open->count--;
    }
    *event = (struct event){HAPPENS_ENTER, .site = (uint32_t)value, .is_resumed = operation == EVENT_RESUME};
    if (operation == EVENT_ENTER_ON) {
        event->object = stream->object ^= cursor_varint(&stream->block);
        event->holder = (uint32_t)cursor_varint(&stream->block);
    }
    if (stream->block.failed || !call_is_span(call_of(stream, value)))
        return false;
    if (operation == EVENT_RENAME) {
        event->what = HAPPENS_RENAME;
        if (open->count == 0 || call_of(stream, open->items[open->count - 1]) != call_of(stream, value))
            return false;
        open->count--;
    }
    return open->count < MAX_OPEN_SPANS && (ARRAY_PUSH(*open, event->site), true);
}

static bool read_timed_event(struct event_stream *stream, unsigned operation, uint64_t value,
                             struct event *event)
{
    if (operation == EVENT_RELEASE) {
        *event = (struct event){HAPPENS_RELEASE, .object = stream->object ^= cursor_varint(&stream->block)};
        return true;
    }
    if (operation == EVENT_NOTE) {
        enum call call = call_of(stream, value / 2);
        *event = (struct event){HAPPENS_NOTE, .site = (uint32_t)(value / 2), .is_end = value % 2};
        return call == CALL_USER_REGION || call == CALL_UNMATCHED_END || call == CALL_MARK;
    }
    if (operation == EVENT_VALUE) {
        uint64_t bits = __builtin_bswap64(cursor_varint(&stream->block));
        *event = (struct event){HAPPENS_NOTE, .site = (uint32_t)value};
        memcpy(&event->value, &bits, sizeof bits);
        return call_of(stream, value) == CALL_COUNTER;
    }
    return operation < EVENT_OPERATION_COUNT && read_span_event(stream, operation, value, event);
}

/* These two stand for several events, which they queue. */
NOT_INLINED static bool read_end_of_region(struct event_stream *stream, unsigned operation,
                                           uint64_t idle_site)
{
    size_t count = operation == EVENT_JOIN ? 3 : 2;
    uint64_t idle_ticks = operation == EVENT_IDLED ? cursor_varint(&stream->block) : 0;
    if (stream->block.failed || stream->open_sites.count < count || idle_ticks >= MOST_TICKS ||
        (operation == EVENT_IDLED && call_of(stream, idle_site) != CALL_IDLE))
        return false;
    advance_to(stream, stream->written_ticks);
    leave_down_to(stream, stream->open_sites.count - count, false);
    if (operation == EVENT_IDLED) {
        enqueue(stream, (struct event){HAPPENS_ENTER, .site = (uint32_t)idle_site});
        advance_to(stream, stream->written_ticks += idle_ticks);
        enqueue(stream, (struct event){HAPPENS_LEAVE, .site = (uint32_t)idle_site});
    }
    return true;
}

/* A channel is unknown if a running process added it after the channels were read. */
ALWAYS_INLINE void read_fact(struct event_stream *stream, struct cursor *block, uint64_t kind,
                             struct event *event)
{
    uint64_t head = cursor_varint(block);
    uint64_t id = head >> FACT_FLAG_BITS;
    struct fact fact = {channel_of(stream->image, id), .kind = (enum fact_kind)kind};
    while (fact.channel && stream->told.count <= id)
        ARRAY_PUSH(stream->told, {0});
    __typeof__(*stream->told.items) none = {UINT64_MAX, 0};
    __typeof__(stream->told.items) told = fact.channel ? &stream->told.items[id] : &none;
    told->number = head & FACT_HAS_NUMBER ? cursor_varint(block) : told->number + 1;
    told->bytes = head & FACT_HAS_BYTES ? cursor_varint(block) : told->bytes;
    uint64_t request = head & FACT_HAS_REQUEST ? cursor_varint(block) : 0;
    fact.tag = head & FACT_HAS_TAG ? (int32_t)cursor_varint(block)
               : fact.channel      ? fact.channel->record.tag
                                   : 0;
    fact.number = head & FACT_HAS_TAG ? 0 : told->number;
    if (kind == FACT_AWAIT || kind == FACT_DOUBT)
        fact.channel = channel_of(stream->image, fact.number);
    request = kind == FACT_DOUBT ? told->bytes : request;
    fact.request = (uint32_t)request;
    *event = (struct event){HAPPENS_FACT, .site = kind == FACT_POLLS ? (uint32_t)fact.number : 0,
                            .bytes = told->bytes, .fact = fact};
    block->failed |= stream->in_gap || kind >= FACT_KIND_COUNT || request > MOST_REQUESTS ||
                     (kind == FACT_POLLS && !call_is_mpi(call_of(stream, fact.number)));
}

/* False if it queued the events instead, and for what is no event. */
static bool read_event(struct event_stream *stream, struct event *event)
{
    struct cursor *block = &stream->block;
    uint64_t head = cursor_varint(block);
    unsigned operation = head % (1 << EVENT_OPERATION_BITS);
    bool queues = operation == EVENT_SYNC || operation == EVENT_JOIN || operation == EVENT_IDLED;
    if (operation == EVENT_SYNC) {
        read_sync(stream, head >> EVENT_OPERATION_BITS);
    } else if (operation == EVENT_FACT) {
        read_fact(stream, block, head >> EVENT_OPERATION_BITS, event);
    } else {
        stream->written_ticks += cursor_varint(block);
        block->failed |= stream->in_gap || stream->written_ticks >= MOST_TICKS;
        if (!block->failed &&
            !(queues ? read_end_of_region(stream, operation, head >> EVENT_OPERATION_BITS)
                     : read_timed_event(stream, operation, head >> EVENT_OPERATION_BITS, event)))
            block->failed = true;
    }
    if (block->failed) {
        stream->is_damaged = true;
        begin_gap(stream);
        return false;
    }
    advance_to(stream, stream->written_ticks);
    event->ticks = stream->ticks;
    return !queues;
}

static void finish(struct event_stream *stream)
{
    const struct strand_ending *ending = &stream->strand->ending;
    if (stream->next_sequence < ending->event_blocks)
        begin_gap(stream);
    /* In a process that still runs, the spans are of a later moment than the last event. */
    if (ending->last_switch >= stream->ticks || stream->in_gap)
        restate(stream, ending->last_switch, ending->spans.items, ending->spans.count);
    if (ending->is_idle && stream->open_sites.count == ending->spans.count) {
        advance_to(stream, ending->idle_since);
        leave_down_to(stream, ending->spans.count - 2, false);
        ARRAY_PUSH(stream->open_sites, ending->idle_site);
        enqueue(stream, (struct event){HAPPENS_ENTER, .site = ending->idle_site});
    }
    advance_to(stream, ending->ticks);
    size_t first = stream->queue.count;
    leave_down_to(stream, 0, true);
    while (first < stream->queue.count)
        stream->queue.items[first++].is_unfinished = true;
    stream->has_ended = true;
}

static void read_block(struct event_stream *stream, const struct block *block)
{
    if (block->header.sequence < stream->next_sequence)
        return;
    bool is_intact = process_file_read_again(stream->image->path, block, &stream->payload);
    stream->is_damaged |= !is_intact && !(block->header.flags & BLOCK_RING);
    if (!is_intact || block->header.sequence > stream->next_sequence)
        begin_gap(stream);
    stream->next_sequence = block->header.sequence + 1;
    stream->block = cursor_over(stream->payload.items, is_intact ? stream->payload.count : 0);
}

NOT_INLINED static bool read_on(struct event_stream *stream)
{
    if (stream->next_block < stream->strand->events.count)
        read_block(stream, &stream->strand->events.items[stream->next_block++]);
    else if (!stream->has_ended)
        finish(stream);
    else
        return false;
    return true;
}

bool event_stream_next(struct event_stream *stream, struct event *event)
{
    while (stream->queue.count == 0) {
        if (!cursor_has_more(&stream->block)) {
            if (!read_on(stream))
                return false;
        } else if (read_event(stream, event)) {
            return true;
        }
    }
    *event = stream->queue.items[stream->queue_position++];
    if (stream->queue_position == stream->queue.count)
        stream->queue.count = stream->queue_position = 0;
    return true;
}

/* Most events enter or leave a span, or state a fact. This reads a row of those with the state in registers,
 * and leaves anything else, or anything amiss, to the general way. */
static size_t read_plain_events(struct event_stream *restrict stream, struct event *restrict events,
                                size_t most)
{
    struct cursor block = {stream->block.at, stream->block.end};
    uint64_t ticks = stream->ticks;
    uint32_t *open = stream->open_sites.items;
    size_t depth = stream->open_sites.count;
    size_t deepest =
        stream->open_sites.capacity < MAX_OPEN_SPANS ? stream->open_sites.capacity : MAX_OPEN_SPANS;
    struct event *event = events;
    if (stream->in_gap || !cursor_has_more(&stream->block) || stream->written_ticks != ticks)
        return 0;
    for (; event < events + most; event++, stream->block.at = block.at) {
        uint64_t head = cursor_varint(&block);
        uint64_t value = head >> EVENT_OPERATION_BITS;
        unsigned operation = head % (1 << EVENT_OPERATION_BITS);
        if (operation == EVENT_FACT) {
            read_fact(stream, &block, value, event);
            event->ticks = ticks;
            if (block.failed)
                break;
            continue;
        }
        uint64_t passed = cursor_varint(&block);
        if (block.failed || passed >= MOST_TICKS - ticks)
            break;
        if (operation == EVENT_LEAVE && depth > 0)
            *event = (struct event){HAPPENS_LEAVE, .site = open[--depth], ticks += passed, .bytes = value / 2,
                                    .is_cut = value % 2};
        else if (operation == EVENT_ENTER && depth < deepest && call_is_span(call_of(stream, value)))
            *event = (struct event){HAPPENS_ENTER, .site = open[depth++] = (uint32_t)value, ticks += passed};
        else
            break;
    }
    stream->ticks = stream->written_ticks = ticks;
    stream->open_sites.count = depth;
    return (size_t)(event - events);
}

size_t event_stream_read(struct event_stream *stream, struct event *events, size_t most)
{
    size_t count = 0;
    while (count < most) {
        count += stream->queue.count > 0 ? 0 : read_plain_events(stream, events + count, most - count);
        if (count == most || !event_stream_next(stream, events + count))
            break;
        count++;
    }
    return count;
}
