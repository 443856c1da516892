#include "model/walker.h"

/* The rest of a batch is room for the samples between them. */
#define EVENTS_IN_BATCH (STEPS_IN_BATCH - 8)

/* At one instant, what causes a wait to end comes before its end. */
static int64_t order_of(int64_t shift_ns, int64_t corrected_ns, bool comes_last)
{
    return 2 * (shift_ns + corrected_ns) + comes_last;
}

int64_t order_of_start(const struct trace *trace, uint32_t strand)
{
    const struct traced_image *image = image_of_strand(trace, strand);
    return order_of(image->shift_ns, corrected(&image->correction, trace->strands.items[strand].start_ns),
                    false);
}

static void read_sample(struct walker *walker)
{
    struct timed_sample *sample = &walker->sample;
    while (sample_reader_next(&walker->samples, sample))
        if ((!sample->is_waiting || (walker->extras & WITH_WAITING_SAMPLES)) &&
            interval_clamp(walker->image->window, sample->time_ns) == sample->time_ns)
            return;
    sample->time_ns = INT64_MAX;
}

static void place_instant(const struct walker *walker, struct packed_step *step, enum step_kind kind,
                          int64_t time_ns)
{
    const struct traced_image *image = walker->image;
    int64_t corrected_ns = corrected(&image->correction, time_ns);
    step->order = order_of(image->shift_ns, corrected_ns, kind == STEP_THREAD_ENDS);
    step->time_ns = image->shift_ns + interval_clamp(image->window, corrected_ns);
    step->kind = kind;
    if (walker->extras & WITH_RECORDED_TIMES)
        step->instant.ticks = clock_map_ticks(&image->clock, time_ns);
}

/* Those up to that time, as far as the batch has room. Gives the place behind them. */
NOT_INLINED static struct packed_step *place_samples(struct walker *walker, struct packed_step *step,
                                                     int64_t until_ns)
{
    for (; step < walker->batch + STEPS_IN_BATCH && walker->sample.time_ns <= until_ns; step++) {
        place_instant(walker, step, STEP_SAMPLE, walker->sample.time_ns);
        step->instant.weight_ns = walker->sample.weight_ns;
        step->instant.node = walker->sample.node;
        step->instant.is_waiting = walker->sample.is_waiting;
        read_sample(walker);
    }
    return step;
}

static bool ends_wait_for_thread(const struct event *event, const struct site *sites)
{
    const unsigned kinds =
        1u << WAIT_BARRIER | 1u << WAIT_LOCK | 1u << WAIT_CONDITION | 1u << WAIT_JOIN | 1u << WAIT_MPI;
    return event->what == HAPPENS_LEAVE && (kinds >> call_kind(sites[event->site].call) & 1);
}

/* Gives how many it had room for. */
static size_t place_events(struct walker *restrict walker, const struct event *restrict events, size_t count)
{
    const struct traced_image *image = walker->image;
    const struct interval life = {walker->strand->start_ns, walker->strand->end_ns};
    const struct interval window = image->window;
    const int64_t shift_ns = image->shift_ns;
    const struct site *sites = walker->stream.sites;
    const struct packed_step *end = walker->batch + STEPS_IN_BATCH;
    struct packed_step *step = walker->batch;
    struct clock_piece piece = {0};
    uint64_t ticks = walker->reached_ticks;
    int64_t corrected_ns = 0;
    size_t placed = 0;
    for (; placed < count && step < end; placed++, step++) {
        const struct event *event = &events[placed];
        /* A fact has the time of the event before it, unless a block begins between them. */
        bool is_at_once = event->what == HAPPENS_FACT && event->ticks == ticks;
        if (!is_at_once || placed == 0) {
            if (event->ticks >= piece.end_ticks)
                piece = clock_map_piece(&image->clock, event->ticks, &walker->clock_hint);
            int64_t own_ns = interval_clamp(life, clock_piece_ns(&piece, event->ticks));
            if (walker->sample.time_ns <= own_ns && (step = place_samples(walker, step, own_ns)) == end)
                break;
            ticks = event->ticks;
            corrected_ns = corrected(&image->correction, own_ns);
        }
        step->order =
            is_at_once ? AT_ONCE : order_of(shift_ns, corrected_ns, ends_wait_for_thread(event, sites));
        step->time_ns = shift_ns + interval_clamp(window, corrected_ns);
        step->kind = STEP_EVENT;
        step->event = *event;
    }
    walker->reached_ticks = ticks;
    step->order = NOT_MADE_YET;
    return placed;
}

static void place_rest(struct walker *walker)
{
    struct packed_step *step = place_samples(walker, walker->batch, INT64_MAX - 1);
    if (step < walker->batch + STEPS_IN_BATCH)
        place_instant(walker, step++, STEP_THREAD_ENDS, walker->strand->end_ns);
    step->order = NOT_MADE_YET;
}

void walker_go_on(struct walker *walker)
{
    struct event events[EVENTS_IN_BATCH];
    size_t count = walker->unplaced.count;
    if (count > 0)
        memcpy(events, walker->unplaced.items, count * sizeof *events);
    else
        count = event_stream_read(&walker->stream, events, EVENTS_IN_BATCH);
    if (count == 0) {
        place_rest(walker);
        return;
    }
    walker->unplaced.count = 0;
    for (size_t i = place_events(walker, events, count); i < count; i++)
        ARRAY_PUSH(walker->unplaced, events[i]);
}

struct walker *walker_start(const struct trace *trace, uint32_t index, unsigned extras)
{
    const struct strand *strand = &trace->strands.items[index];
    const struct traced_image *image = image_of_strand(trace, index);
    struct walker *walker = checked(aligned_alloc(_Alignof(struct walker), sizeof *walker));
    *walker = (struct walker){strand,
                              image,
                              clock_map_ticks(&image->clock, image->window.from_ns),
                              clock_map_ticks(&image->clock, image->window.to_ns),
                              extras,
                              {image, strand},
                              {INT64_MAX},
                              .reached_ticks = UINT64_MAX};
    event_stream_open(&walker->stream, trace, strand);
    if (extras & WITH_SAMPLES)
        read_sample(walker);
    place_instant(walker, walker->batch, STEP_THREAD_STARTS, strand->start_ns);
    walker->batch[1].order = NOT_MADE_YET;
    return walker;
}

bool walker_end(struct walker *walker)
{
    bool is_intact = !walker->stream.is_damaged;
    event_stream_close(&walker->stream);
    sample_reader_close(&walker->samples);
    free(walker->unplaced.items);
    free(walker);
    return is_intact;
}

void walker_prefetch(const struct walker *walker, bool is_fetched)
{
    if (!is_fetched) {
        prefetch(walker, offsetof(struct walker, batch));
        return;
    }
    const struct event_stream *stream = &walker->stream;
    prefetch(walker->strand, sizeof *walker->strand);
    prefetch(walker->image, sizeof *walker->image);
    prefetch(stream->block.at, (size_t)3 * CACHE_LINE_BYTES);
    prefetch(stream->open_sites.items, 1);
    prefetch(stream->told.items, CACHE_LINE_BYTES);
    prefetch(walker->samples.decoder.block.at, CACHE_LINE_BYTES);
    prefetch(walker->batch, sizeof walker->batch);
}
