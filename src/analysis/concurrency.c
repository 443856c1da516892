#include "analysis/concurrency.h"

#include "model/derived.h"
#include "model/timeline.h"

struct sweep {
    const struct trace *trace;
    time_array *levels;
    byte_array *waiting; /* for each strand, whether each of its open spans is a wait */
    ARRAY(struct interval) pauses;
    size_t next_pause;
    int64_t reached_ns;
    size_t living;
    size_t working;
    size_t blind;
};

static int compare_starts(const void *left, const void *right)
{
    return ORDER(((const struct interval *)left)->from_ns, ((const struct interval *)right)->from_ns);
}

static void find_pauses(struct sweep *sweep)
{
    ARRAY_EACH (image, sweep->trace->images)
        for (size_t point = 0; image->is_selected && point < image->clock.points.count; point++) {
            struct interval pause = clock_map_pause(&image->clock, point);
            if (interval_length(pause) > 0)
                ARRAY_PUSH(sweep->pauses,
                           (struct interval){image->shift_ns + pause.from_ns,
                                             image->shift_ns + earlier(pause.to_ns, image->end_ns)});
        }
    ARRAY_SORT(sweep->pauses, compare_starts);
}

static void advance(struct sweep *sweep, int64_t now_ns)
{
    int64_t length_ns = 0;
    for (; sweep->next_pause < sweep->pauses.count && sweep->pauses.items[sweep->next_pause].from_ns < now_ns;
         sweep->next_pause++) {
        struct interval pause = sweep->pauses.items[sweep->next_pause];
        length_ns += later(0, pause.from_ns - sweep->reached_ns);
        sweep->reached_ns = later(sweep->reached_ns, pause.to_ns);
    }
    length_ns += later(0, now_ns - sweep->reached_ns);
    sweep->reached_ns = later(sweep->reached_ns, now_ns);
    if (length_ns == 0 || sweep->living == 0 || sweep->blind > 0)
        return;
    while (sweep->levels->count <= sweep->working)
        ARRAY_PUSH(*sweep->levels, 0);
    sweep->levels->items[sweep->working] += length_ns;
}

static bool is_working(const byte_array *waiting)
{
    return waiting->count == 0 || !waiting->items[waiting->count - 1];
}

static void on_step(const struct step *step, void *context)
{
    struct sweep *sweep = context;
    if (!sweep->trace->strands.items[step->strand].is_selected)
        return;
    byte_array *waiting = &sweep->waiting[step->strand];
    advance(sweep, step->time_ns);
    sweep->working -= step->kind != STEP_THREAD_STARTS && is_working(waiting);
    if (step->kind != STEP_EVENT)
        sweep->living += step->kind == STEP_THREAD_STARTS ? 1 : (size_t)-1;
    else if (step->event->what == HAPPENS_ENTER)
        ARRAY_PUSH(*waiting, call_kind(step->site->call) != WAIT_NONE);
    else if (step->event->what == HAPPENS_LEAVE)
        waiting->count--;
    else if (step->event->what == HAPPENS_GAP_BEGINS || step->event->what == HAPPENS_GAP_ENDS)
        sweep->blind += step->event->what == HAPPENS_GAP_BEGINS ? 1 : (size_t)-1;
    sweep->working += step->kind != STEP_THREAD_ENDS && is_working(waiting);
}

static bool sweep_run(const struct profile *profile, time_array *levels)
{
    AUTO_FREE byte_array *waiting = allocate(profile->trace.strands.count, sizeof *waiting);
    struct sweep sweep = {&profile->trace, levels, waiting};
    *levels = (time_array){0};
    find_pauses(&sweep);
    bool is_intact = timeline_walk(profile, 0, (struct step_visitor){on_step, &sweep});
    for (size_t i = 0; i < profile->trace.strands.count; i++)
        free(waiting[i].items);
    free(sweep.pauses.items);
    return is_intact;
}

bool measure_concurrency(const struct profile *profile, time_array *levels)
{
    struct derived kept;
    derived_open(&kept, profile, "concurrency", 0);
    bool is_intact = DERIVED_FIND_ARRAY(&kept, 0, *levels) || sweep_run(profile, levels);
    if (is_intact)
        DERIVED_ADD_ARRAY(&kept, 0, *levels);
    derived_close(&kept);
    return is_intact;
}
