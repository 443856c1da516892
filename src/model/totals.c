#include "model/totals.h"

#include "format/ledger.h"
#include "model/event_stream.h"
#include "util/map.h"

static struct span_stack *new_stack(uint64_t serial_since)
{
    struct span_stack *stack = allocate(1, sizeof *stack + (MAX_OPEN_SPANS + 1) * sizeof(struct open_span));
    stack->serial_since = serial_since;
    return stack;
}

/* What is entered during a pause, and never left, does not count. */
static void leave_down_to(struct span_stack *stack, struct site_record *records, uint32_t depth,
                          uint64_t ticks)
{
    while (stack->depth > depth)
        ledger_leave(stack, &records[ledger_top(stack)->site], ledger_top(stack)->call,
                     (struct moment){ticks, false});
}

static void close_users_regions(const struct strand *strand, struct site_record *records, uint64_t ticks)
{
    for (struct site_record *record = records; record < records + strand->site_count; record++) {
        uint16_t open_count = record->open_count;
        if (record->call != CALL_USER_REGION || open_count == 0)
            continue;
        record->open_count = 1;
        ledger_end_region(record, (struct moment){ticks, false});
        record->open_count = open_count;
    }
}

static void add_last_serial_stretch(const struct strand *strand, const struct span_stack *stack,
                                    struct site_record *records, uint64_t end)
{
    bool forks = false;
    for (const struct site_record *record = records; record < records + strand->site_count; record++)
        forks |= record->call == CALL_SERIAL && record->calls > 0;
    uint64_t ticks = ticks_between(stack->serial_since, end);
    if (forks && ticks > 0)
        ledger_add(&records[strand->site_count - 1], ticks, ticks, true);
}

void totals_finish(const struct strand *strand, uint64_t serial_since, struct site_record *records)
{
    const struct strand_ending *ending = &strand->ending;
    AUTO_FREE struct span_stack *stack = new_stack(serial_since);
    ARRAY_EACH (span, ending->spans)
        stack->spans[stack->depth++] = *span;
    if (ending->is_idle) {
        leave_down_to(stack, records, stack->depth - 2, ending->idle_since);
        ledger_enter(stack, &records[ending->idle_site], CALL_IDLE,
                     (struct moment){ending->idle_since, false}, 0, 0);
    }
    leave_down_to(stack, records, 0, ending->ticks);
    close_users_regions(strand, records, ending->ticks);
    add_last_serial_stretch(strand, stack, records, ending->ticks);
}

static void replay_note(const struct event *event, struct site_record *record, struct moment now)
{
    if (record->call != CALL_USER_REGION) {
        ledger_note(record, now, event->value);
    } else if (!event->is_end) {
        ledger_begin_region(record, now);
    } else if (record->open_count > 0) {
        ledger_end_region(record, now);
    }
}

struct mpi_replay {
    struct map messages_by_detail;
    index_array site_by_request; /* where what it receives counts, or 0 */
};

static void replay_fact(const struct event *event, struct mpi_replay *mpi, struct site_record *records,
                        uint32_t site, struct moment now)
{
    const struct fact *fact = &event->fact;
    while (mpi->site_by_request.count <= fact->request)
        ARRAY_PUSH(mpi->site_by_request, 0);
    uint32_t *counting_site = &mpi->site_by_request.items[fact->request];
    if (fact->kind == FACT_POST)
        *counting_site = !event->bytes && now.counts ? site : 0;
    if (fact->kind == FACT_RECEIVE && *counting_site)
        records[*counting_site].bytes += event->bytes;
    if (fact->kind == FACT_POLLS && now.counts)
        records[event->site].calls += event->bytes;
    uint32_t messages =
        fact->kind == FACT_SEND && fact->channel && now.counts
            ? map_find(&mpi->messages_by_detail, messages_detail(fact->channel->record.peer, event->bytes), 0)
            : NO_INDEX;
    if (messages != NO_INDEX) {
        records[messages].calls++;
        records[messages].bytes += event->bytes;
    }
}

static void replay_event(const struct strand *strand, const struct event *event, struct span_stack *stack,
                         struct site_record *records, struct moment now)
{
    struct site_record *record = &records[event->site];
    if (event->what == HAPPENS_ENTER) {
        ledger_enter(stack, record, record->call, now, 0, 0)->flags |= event->is_resumed ? SPAN_RESUMED : 0;
    } else if (event->what == HAPPENS_LEAVE) {
        record->bytes += now.counts ? event->bytes : 0;
        ledger_leave(stack, record, record->call, now);
    } else if (event->what == HAPPENS_NOTE) {
        replay_note(event, record, now);
    } else if (event->what == HAPPENS_GAP_BEGINS) {
        close_users_regions(strand, records, now.ticks);
        for (uint32_t id = 0; id < strand->site_count; id++)
            records[id].open_count = 0;
    } else if (event->what == HAPPENS_GAP_ENDS) {
        stack->serial_since = now.ticks;
    }
}

/* The clock stands still outside the chosen time, as the runtime's does in a pause. */
void totals_replay(const struct trace *trace, const struct strand *strand, struct site_record *records)
{
    const struct traced_image *image = &trace->images.items[strand->image];
    uint64_t from = clock_map_ticks(&image->clock, later(image->window.from_ns, strand->start_ns));
    uint64_t to = clock_map_ticks(&image->clock, later(image->window.from_ns, image->window.to_ns));
    struct mpi_replay mpi = {0};
    for (struct site_record *record = records; record < records + strand->site_count; record++) {
        *record = (struct site_record){record->id, record->place, record->detail, record->call};
        if (record->call == CALL_MESSAGES)
            map_intern(&mpi.messages_by_detail, record->detail, 0, (uint32_t)(record - records));
    }
    AUTO_FREE struct span_stack *stack = new_stack(from);
    struct event_stream stream;
    event_stream_open(&stream, trace, strand);
    for (struct event event; event_stream_next(&stream, &event);) {
        uint64_t ticks = event.ticks < from ? from : event.ticks < to ? event.ticks : to;
        struct moment now = {ticks, event.ticks >= from && event.ticks < to};
        if (event.what == HAPPENS_FACT)
            replay_fact(&event, &mpi, records, stack->depth ? ledger_top(stack)->site : 0, now);
        else
            replay_event(strand, &event, stack, records, now);
    }
    event_stream_close(&stream);
    map_free(&mpi.messages_by_detail);
    free(mpi.site_by_request.items);
    uint64_t end = strand->ending.ticks < from ? from : strand->ending.ticks < to ? strand->ending.ticks : to;
    close_users_regions(strand, records, end);
    add_last_serial_stretch(strand, stack, records, end);
}
