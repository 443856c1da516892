#include "replay/tracks.h"

#include <math.h>

/* Two samples of the slower clock. Shorter legs share the samples of all that are like them. */
#define LONG_LEG_NS (8 * NS_PER_MS)
#define LENGTH_CLASSES 4
#define CLASS_RATIO 8
/* A thread that ran for less than this part of a leg was blocked, and not just short of a core. */
#define BLOCKED_RATIO 16
#define SHORTEST_BLOCKED_NS (32 * NS_PER_MS)
#define ALONE_RATIO 20
#define USUAL_SAMPLES 5

/* One thread's work between two sites. */
struct phase {
    uint32_t to_site;
    uint32_t region;
    bool is_alone;
    uint32_t by_length[LENGTH_CLASSES]; /* stretches, or 0 */
};

struct site_stretches {
    uint32_t wait;      /* or 0 */
    uint32_t phase;     /* that began here last time, plus 1 */
    struct phase known; /* a copy of that, which may lack some stretches */
};

void tracks_start(struct tracks *tracks, struct course *course)
{
    const struct trace *trace = &course->profile->trace;
    *tracks = (struct tracks){course,
                              trace,
                              allocate(trace->strands.count, sizeof(struct track)),
                              allocate(trace->images.count, sizeof(struct crowd)),
                              allocate(trace->sites.count + 1, sizeof(struct site_stretches)),
                              .portions = {course}};
    for (size_t i = 0; i < trace->strands.count; i++) {
        struct track *track = &tracks->of_strand[i];
        track->crowd = &tracks->of_image[trace->strands.items[i].image];
        /* Allocated now, those of all threads lie in few pages. */
        ARRAY_RESERVE_EXACTLY(track->calls, 1);
        ARRAY_RESERVE_EXACTLY(track->samples, USUAL_SAMPLES);
    }
}

static uint32_t index_of_site(const struct tracks *tracks, const struct site *site)
{
    return site ? (uint32_t)(site - tracks->trace->sites.items) : NO_INDEX;
}

static uint32_t region_of(const struct track *track)
{
    return track->calls.count ? track_innermost(track)->region : NO_INDEX;
}

static inline struct arrival add_leg(struct tracks *tracks, uint32_t strand, uint32_t stretch,
                                     int64_t length_ns)
{
    struct arrival *last = &tracks->of_strand[strand].last;
    return *last = (struct arrival){strand, course_add_leg(tracks->course, stretch, length_ns),
                                    last->time_ns + length_ns};
}

NOT_INLINED static void add_plain_leg(struct tracks *tracks, uint32_t strand, enum stretch_kind kind,
                                      const struct site *site, int64_t length_ns)
{
    struct course *course = tracks->course;
    uint32_t stretch = map_intern(&tracks->stretch_by_node, (uint64_t)(NO_INDEX - kind) << 32 | strand,
                                  index_of_site(tracks, site), (uint32_t)course->stretches.count);
    if (stretch == course->stretches.count)
        course_add_stretch(course, (struct stretch){kind, strand, index_of_site(tracks, site), NO_INDEX});
    add_leg(tracks, strand, stretch, length_ns);
}

static inline void advance_crowd(struct crowd *crowd, int64_t now_ns)
{
    int64_t length_ns = later(0, now_ns - crowd->reached_ns);
    crowd->reached_ns += length_ns;
    if (crowd->engaged > 1) {
        crowd->company_ns += length_ns;
        crowd->company_thread_ns += crowd->engaged * length_ns;
    }
}

void track_note_state(struct tracks *tracks, uint32_t strand, int64_t now_ns)
{
    struct track *track = &tracks->of_strand[strand];
    const struct open_call *call = track_innermost(track);
    enum wait_kind kind = open_call_kind(call);
    bool rests = kind == WAIT_IDLE || kind == WAIT_CONDITION || kind == WAIT_SLEEP ||
                 (kind == WAIT_JOIN && !call_runs_tasks(call->site->call)) ||
                 (kind == WAIT_IO && site_listens(call->site));
    const struct strand *thread = &tracks->trace->strands.items[strand];
    /* A thread without any sample is blocked where there is no hook. */
    bool is_engaged = track->is_alive && !rests && !thread->is_mpi_helper && thread->paths.count > 1;
    if (is_engaged == track->is_engaged)
        return;
    struct crowd *crowd = crowd_of(tracks, strand);
    advance_crowd(crowd, now_ns);
    crowd->engaged += is_engaged ? 1 : (uint32_t)-1;
    track->is_engaged = is_engaged;
}

void track_begin(struct tracks *tracks, uint32_t strand, int64_t now_ns, struct arrival parent)
{
    struct track *track = &tracks->of_strand[strand];
    struct crowd *crowd = crowd_of(tracks, strand);
    track->last.time_ns = earlier(parent.time_ns, now_ns);
    add_plain_leg(tracks, strand, STRETCH_OUTSIDE, NULL, now_ns - track->last.time_ns);
    tracks_link(tracks, track->last, parent);
    tracks->course->legs.items[track->last.mark].flags |= LEG_WAITED;
    track->has_pauses = image_of_strand(tracks->trace, strand)->clock.has_pauses;
    track->is_alive = true;
    track->last_site = NO_INDEX;
    track->position = ARRAY_PUSH(crowd->living, strand);
    advance_crowd(crowd, now_ns);
    track->company_ns = crowd->company_ns;
    track_note_state(tracks, strand, now_ns);
}

void track_end(struct tracks *tracks, uint32_t strand, int64_t now_ns)
{
    struct track *track = &tracks->of_strand[strand];
    index_array *living = &crowd_of(tracks, strand)->living;
    track_add_work(tracks, strand, NULL, now_ns);
    uint32_t moved = living->items[track->position] = living->items[--living->count];
    tracks->of_strand[moved].position = track->position;
    track->is_alive = false;
    track_note_state(tracks, strand, now_ns);
    free(track->calls.items);
    free(track->samples.items);
    *track = (struct track){.crowd = track->crowd,
                            .last = track->last,
                            .is_joined = track->is_joined,
                            .sampled_ns = track->sampled_ns};
}

void track_add_sample(struct tracks *tracks, const struct step *step)
{
    struct track *track = &tracks->of_strand[step->strand];
    const struct open_call *call = track_innermost(track);
    if (track->is_in_gap || step->weight_ns <= 0)
        return;
    if (call && call_is_poll(call->site->call))
        portions_add(&tracks->portions, tracks_wait_stretch(tracks, call->site), step->node, step->weight_ns);
    if (open_call_kind(call) != WAIT_NONE)
        return;
    track->sampled_ns += track->period_ns = step->weight_ns;
    if (track->samples.count > 0 && track->samples.items[track->samples.count - 1].node == step->node)
        track->samples.items[track->samples.count - 1].weight_ns += step->weight_ns;
    else
        ARRAY_PUSH(track->samples, {step->node, step->weight_ns});
}

NOT_INLINED static void add_pauses(struct tracks *tracks, uint32_t strand, int64_t now_ns)
{
    const struct traced_image *image = image_of_strand(tracks->trace, strand);
    struct interval time = {tracks->of_strand[strand].last.time_ns - image->shift_ns,
                            now_ns - image->shift_ns};
    int64_t paused_ns = clock_map_paused_ns(&image->clock, time);
    if (paused_ns > 0)
        add_plain_leg(tracks, strand, STRETCH_UNSEEN, NULL, paused_ns);
}

/* Returns what is left of the time up to now. */
static inline int64_t pass_pauses(struct tracks *tracks, uint32_t strand, int64_t now_ns)
{
    const struct track *track = &tracks->of_strand[strand];
    if (track->has_pauses)
        add_pauses(tracks, strand, now_ns);
    return later(0, now_ns - track->last.time_ns);
}

NOT_INLINED static uint32_t add_wait_stretch(struct tracks *tracks, const struct site *site)
{
    uint32_t index = index_of_site(tracks, site);
    uint32_t region = site->call == CALL_MEMBER ? index : region_of(&tracks->of_strand[site->strand]);
    return course_add_stretch(tracks->course, (struct stretch){STRETCH_WAIT, site->strand, index, region});
}

uint32_t tracks_wait_stretch(struct tracks *tracks, const struct site *site)
{
    uint32_t *stretch = &tracks->of_site[index_of_site(tracks, site)].wait;
    return *stretch ? *stretch : (*stretch = add_wait_stretch(tracks, site));
}

struct arrival track_add_wait(struct tracks *tracks, const struct site *site, int64_t now_ns)
{
    struct track *track = &tracks->of_strand[site->strand];
    struct crowd *crowd = crowd_of(tracks, site->strand);
    advance_crowd(crowd, now_ns);
    track->company_ns = crowd->company_ns;
    track->last_site = index_of_site(tracks, site);
    track->lingering = NULL;
    int64_t length_ns = pass_pauses(tracks, site->strand, now_ns);
    return add_leg(tracks, site->strand, tracks_wait_stretch(tracks, site), length_ns);
}

NOT_INLINED static uint32_t find_phase(struct tracks *tracks, uint32_t strand, struct phase wanted)
{
    uint32_t from_site = tracks->of_strand[strand].last_site;
    uint64_t from = from_site != NO_INDEX ? from_site : tracks->trace->sites.count + strand;
    uint32_t index = map_intern(&tracks->phase_by_sites, (from << 1 | wanted.is_alone) << 32 | wanted.to_site,
                                wanted.region, (uint32_t)tracks->phases.count);
    if (index == tracks->phases.count)
        ARRAY_PUSH(tracks->phases, wanted);
    if (from_site != NO_INDEX) {
        tracks->of_site[from_site].phase = index + 1;
        tracks->of_site[from_site].known = tracks->phases.items[index];
    }
    return index;
}

static inline uint32_t phase_for(struct tracks *tracks, uint32_t strand, uint32_t to_site, bool is_alone)
{
    const struct track *track = &tracks->of_strand[strand];
    uint32_t region = region_of(track);
    is_alone &= region == NO_INDEX;
    const struct site_stretches *from =
        track->last_site == NO_INDEX ? NULL : &tracks->of_site[track->last_site];
    return from && from->phase && from->known.to_site == to_site && from->known.region == region &&
                   from->known.is_alone == is_alone
               ? from->phase - 1
               : find_phase(tracks, strand, (struct phase){to_site, region, is_alone});
}

NOT_INLINED static uint32_t add_work_stretch(struct tracks *tracks, uint32_t strand,
                                             const struct phase *phase, bool is_long, bool lacks_core)
{
    return course_add_stretch(tracks->course,
                              (struct stretch){STRETCH_WORK, strand, phase->to_site, phase->region,
                                               phase->is_alone, is_long, lacks_core});
}

NOT_INLINED static uint32_t find_short_stretch(struct tracks *tracks, uint32_t strand, uint32_t index,
                                               unsigned class)
{
    struct phase *phase = &tracks->phases.items[index];
    uint32_t from_site = tracks->of_strand[strand].last_site;
    if (!phase->by_length[class])
        phase->by_length[class] = add_work_stretch(tracks, strand, phase, false, false);
    if (from_site != NO_INDEX)
        tracks->of_site[from_site].known = *phase;
    return phase->by_length[class];
}

/* Of the phase that was found last for that thread. */
static inline uint32_t short_stretch(struct tracks *tracks, uint32_t strand, uint32_t index,
                                     int64_t length_ns)
{
    uint32_t from_site = tracks->of_strand[strand].last_site;
    unsigned class = 0;
    int64_t bound_ns = LONG_LEG_NS;
    for (int i = 1; i < LENGTH_CLASSES; i++)
        class += length_ns < (bound_ns /= CLASS_RATIO);
    uint32_t known = from_site == NO_INDEX ? 0 : tracks->of_site[from_site].known.by_length[class];
    return known ? known : find_short_stretch(tracks, strand, index, class);
}

static void add_long_work(struct tracks *tracks, uint32_t strand, uint32_t phase, int64_t length_ns,
                          int64_t sampled_ns, bool lacks_core)
{
    ARRAY_EACH (sample, tracks->of_strand[strand].samples) {
        uint32_t stretch = map_intern(&tracks->stretch_by_node, (uint64_t)phase << 32 | lacks_core,
                                      sample->node, (uint32_t)tracks->course->stretches.count);
        if (stretch == tracks->course->stretches.count) {
            add_work_stretch(tracks, strand, &tracks->phases.items[phase], true, lacks_core);
            portions_open_sole(tracks->course, stretch, sample->node);
        }
        int64_t part_ns = (int64_t)((__int128)length_ns * sample->weight_ns / later(1, sampled_ns));
        add_leg(tracks, strand, stretch, part_ns);
        portions_add_to_sole(tracks->course, stretch, sample->weight_ns);
        length_ns -= part_ns;
        sampled_ns -= sample->weight_ns;
    }
}

NOT_INLINED static void add_sampled_work(struct tracks *tracks, uint32_t strand, const struct site *site,
                                         int64_t length_ns, bool is_alone)
{
    const struct track *track = &tracks->of_strand[strand];
    int64_t sampled_ns = 0;
    ARRAY_EACH (sample, track->samples)
        sampled_ns += sample->weight_ns;
    if (length_ns >= SHORTEST_BLOCKED_NS && sampled_ns < length_ns / BLOCKED_RATIO) {
        add_plain_leg(tracks, strand, STRETCH_BLOCKED, site, length_ns - sampled_ns);
        length_ns = sampled_ns;
    }
    uint32_t phase = phase_for(tracks, strand, index_of_site(tracks, site), is_alone);
    if (length_ns < LONG_LEG_NS || sampled_ns == 0) {
        uint32_t stretch = short_stretch(tracks, strand, phase, length_ns);
        add_leg(tracks, strand, stretch, length_ns);
        ARRAY_EACH (sample, track->samples)
            portions_add(&tracks->portions, stretch, sample->node, sample->weight_ns);
        return;
    }
    int64_t lacking_ns = 2 * (length_ns - sampled_ns) > 3 * track->period_ns ? length_ns - sampled_ns : 0;
    if (lacking_ns > 0)
        add_long_work(tracks, strand, phase, lacking_ns, sampled_ns, true);
    add_long_work(tracks, strand, phase, length_ns - lacking_ns, sampled_ns, false);
}

void track_add_work(struct tracks *tracks, uint32_t strand, const struct site *site, int64_t now_ns)
{
    struct track *track = &tracks->of_strand[strand];
    struct crowd *crowd = track->crowd;
    if (track->lingering)
        track_add_wait(tracks, track->lingering, track->left_ns);
    advance_crowd(crowd, now_ns);
    int64_t length_ns = pass_pauses(tracks, strand, now_ns);
    bool is_alone = (crowd->company_ns - track->company_ns) * ALONE_RATIO < length_ns;
    if (length_ns > 0 && track->is_in_gap) {
        add_plain_leg(tracks, strand, STRETCH_UNSEEN, NULL, length_ns);
    } else if (length_ns > 0 && (track->samples.count > 0 || length_ns >= LONG_LEG_NS)) {
        add_sampled_work(tracks, strand, site, length_ns, is_alone);
    } else if (length_ns > 0) {
        uint32_t phase = phase_for(tracks, strand, index_of_site(tracks, site), is_alone);
        add_leg(tracks, strand, short_stretch(tracks, strand, phase, length_ns), length_ns);
    }
    track->samples.count = 0;
    track->company_ns = crowd->company_ns;
    track->last_site = site ? index_of_site(tracks, site) : track->last_site;
}

void tracks_foresee(const struct tracks *tracks, const struct step *step, unsigned stage)
{
    const struct track *track = &tracks->of_strand[step->strand];
    if (stage == 0) {
        prefetch(track, sizeof *track);
        if (step->site)
            prefetch(&tracks->of_site[index_of_site(tracks, step->site)], CACHE_LINE_BYTES);
    } else if (stage == 1) {
        prefetch(track->calls.items, 1);
        prefetch(step->site ? (const void *)track->crowd : track->samples.items, 1);
        if (step->site && track->last_site != NO_INDEX)
            prefetch(&tracks->of_site[track->last_site], 1);
    }
}

struct arrival track_latest(struct tracks *tracks, uint32_t strand, int64_t now_ns)
{
    const struct track *track = &tracks->of_strand[strand];
    if (track->is_alive && open_call_kind(track_innermost(track)) == WAIT_NONE &&
        !(track->lingering && track->lingering->call == CALL_IDLE))
        track_add_work(tracks, strand, NULL, now_ns);
    return track->last;
}

/* One that has only just done something, or else one that works, and rather not on a task. */
struct arrival tracks_likely_waker(struct tracks *tracks, const struct crowd *crowd, uint32_t waiter,
                                   int64_t now_ns)
{
    struct arrival latest = NO_ARRIVAL;
    uint32_t worker = NO_INDEX;
    bool worker_has_task = true;
    ARRAY_EACH (other, crowd->living) {
        const struct track *track = &tracks->of_strand[*other];
        if (*other == waiter)
            continue;
        latest = track->last.time_ns > latest.time_ns ? track->last : latest;
        bool has_task = track->calls.count > 0 && track_innermost(track)->site->call == CALL_TASK;
        if (!track_waits(track) && (has_task == worker_has_task ? *other < worker : worker_has_task)) {
            worker = *other;
            worker_has_task = has_task;
        }
    }
    return worker == NO_INDEX || latest.time_ns > now_ns - WAKING_NS ? latest
                                                                     : track_latest(tracks, worker, now_ns);
}

static void lend_portions(struct course *course, const struct phase *phase)
{
    const struct stretch *richest = &course->stretches.items[OUTSIDE_STRETCH];
    for (int i = 0; i < LENGTH_CLASSES; i++)
        if (course->stretches.items[phase->by_length[i]].sampled_ns > richest->sampled_ns)
            richest = &course->stretches.items[phase->by_length[i]];
    for (int i = 0; i < LENGTH_CLASSES; i++) {
        struct stretch *stretch = &course->stretches.items[phase->by_length[i]];
        if (phase->by_length[i] && stretch->portion_count == 0) {
            stretch->first_portion = richest->first_portion;
            stretch->portion_count = richest->portion_count;
        }
    }
}

/* A sample between two polls often ends their run. It then lies in a tiny leg of work, but stands for work
 * inside the runs. */
static void divide_runs_of_polls(struct tracks *tracks)
{
    struct course *course = tracks->course;
    portions_sum_up(&tracks->portions);
    for (size_t i = 0, count = course->portions.count; i < count; i++) {
        struct portion portion = course->portions.items[i];
        const struct stretch *work = &course->stretches.items[portion.stretch];
        if (work->kind == STRETCH_WORK && work->site != NO_INDEX &&
            call_is_poll(site_of_stretch(course, work)->call) && tracks->of_site[work->site].wait &&
            work->sampled_ns > 2 * work->own_ns)
            portions_add(&tracks->portions, tracks->of_site[work->site].wait, portion.node,
                         llround(portion.share * (1 - (double)work->own_ns / (double)work->sampled_ns)));
    }
    portions_sum_up(&tracks->portions);
    ARRAY_EACH (stretch, course->stretches)
        if (stretch->kind == STRETCH_WAIT && stretch->sampled_ns > 0)
            portions_add(&tracks->portions, stretch_index(course, stretch), NO_INDEX,
                         later(0, stretch->own_ns + stretch->waited_ns - stretch->sampled_ns));
}

void tracks_finish(struct tracks *tracks)
{
    struct course *course = tracks->course;
    map_free(&tracks->stretch_by_node);
    course_sum_up(course);
    divide_runs_of_polls(tracks);
    portions_finish(&tracks->portions);
    ARRAY_EACH (stretch, course->stretches)
        stretch->sampled_ns = stretch->lacks_core || stretch->kind == STRETCH_WAIT ? 0 : stretch->sampled_ns;
    ARRAY_EACH (phase, tracks->phases)
        lend_portions(course, phase);
    for (size_t i = 0; i < tracks->trace->images.count; i++) {
        const struct crowd *crowd = &tracks->of_image[i];
        if (crowd->company_ns * ALONE_RATIO > course->wall_ns)
            course->widths[i] = (double)crowd->company_thread_ns / (double)crowd->company_ns;
        free(crowd->living.items);
    }
    for (size_t i = 0; i < tracks->trace->strands.count; i++) {
        free(tracks->of_strand[i].calls.items);
        free(tracks->of_strand[i].samples.items);
    }
    free(tracks->of_strand);
    free(tracks->of_image);
    free(tracks->of_site);
    free(tracks->phases.items);
    map_free(&tracks->phase_by_sites);
}
