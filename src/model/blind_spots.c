#include "model/blind_spots.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "model/event_stream.h"
#include "util/text.h"

#define NOTABLE_OPENMP_NS (20 * NS_PER_MS)

static void add_gap(struct blind_spots *spots, const struct traced_image *image, struct interval gap)
{
    gap = (struct interval){interval_clamp(image->window, gap.from_ns),
                            interval_clamp(image->window, gap.to_ns)};
    if (interval_length(gap) > 0)
        ARRAY_PUSH(spots->gaps, gap);
}

void blind_spots_add_image(struct blind_spots *spots, const struct traced_image *image, bool has_trace,
                           uint64_t too_deep)
{
    spots->images++;
    spots->images_without_trace += !has_trace;
    spots->images_without_events += !(image->flags & TRACE_KEEPS_EVENTS);
    spots->flags |= image->flags;
    spots->too_deep += too_deep;
    spots->ranks += image->is_rank;
    spots->ranks_without_events += image->is_rank && !(image->flags & TRACE_KEEPS_EVENTS);
    if (!(image->flags & TRACE_KEEPS_EVENTS) && !image->is_rank)
        add_gap(spots, image, (struct interval){image->start_ns, image->end_ns});
    struct interval life = {interval_clamp(image->window, image->start_ns),
                            interval_clamp(image->window, image->end_ns)};
    int64_t paused_ns = 0;
    for (size_t point = 0; point < image->clock.points.count; point++)
        paused_ns += interval_overlap(clock_map_pause(&image->clock, point), life);
    spots->longest_paused_ns = later(spots->longest_paused_ns, paused_ns);
}

/* Only the blocks on the two sides of a gap are read. */
static void measure_gap(struct blind_spots *spots, const struct trace *trace, const struct strand *strand,
                        size_t block_after)
{
    const struct traced_image *image = &trace->images.items[strand->image];
    struct event_stream stream;
    struct interval gap = {0};
    size_t hint = 0;
    event_stream_open(&stream, trace, strand);
    if (block_after > 0) {
        stream.next_block = block_after - 1;
        stream.next_sequence = strand->events.items[block_after - 1].header.sequence;
    }
    for (struct event event = {0}; event.what != HAPPENS_GAP_ENDS && event_stream_next(&stream, &event);)
        if (event.what == HAPPENS_GAP_BEGINS || event.what == HAPPENS_GAP_ENDS)
            *(event.what == HAPPENS_GAP_BEGINS ? &gap.from_ns : &gap.to_ns) =
                clock_map_ns(&image->clock, event.ticks, &hint);
    event_stream_close(&stream);
    add_gap(spots, image, gap);
}

void blind_spots_add_strand(struct blind_spots *spots, const struct trace *trace, const struct strand *strand)
{
    uint32_t expected = 0;
    for (size_t i = 0; i <= strand->events.count; i++) {
        uint32_t sequence =
            i < strand->events.count ? strand->events.items[i].header.sequence : strand->ending.event_blocks;
        if (sequence > expected)
            measure_gap(spots, trace, strand, i);
        expected = sequence + 1;
    }
}

static int compare_starts(const void *left, const void *right)
{
    return ORDER(((const struct interval *)left)->from_ns, ((const struct interval *)right)->from_ns);
}

static int64_t length_of_gaps(struct blind_spots *spots)
{
    int64_t length_ns = 0;
    int64_t reached_ns = 0;
    ARRAY_SORT(spots->gaps, compare_starts);
    ARRAY_EACH (gap, spots->gaps) {
        length_ns += interval_length((struct interval){later(gap->from_ns, reached_ns), gap->to_ns});
        reached_ns = later(reached_ns, gap->to_ns);
    }
    return length_ns;
}

static void warn_of_flags(const struct blind_spots *spots, struct profile *profile)
{
    if (spots->flags & TRACE_MISSES_STDIO)
        profile_warn(
            profile,
            copy_text("the I/O of stdio streams was not measured, since libc's tables could not be changed"));
    if (spots->flags & TRACE_TOO_MANY_TASKS)
        profile_warn(profile, copy_text("the program has more than 2048 task constructs; the later ones are "
                                        "not listed, and count as waiting when a barrier runs them"));
    if (spots->flags & TRACE_SKIPS_DOACROSS)
        profile_warn(profile,
                     copy_text("a loop with `ordered depend` has iterations too short to time, so its waits "
                               "count mostly as work; their CPU time is under [OpenMP runtime]"));
    if (spots->flags & TRACE_LOST_BLOCK)
        profile_warn(
            profile,
            copy_text("some waits and regions are not counted, because the experiment could not grow"));
    if (spots->too_deep > 0)
        profile_warn(profile, format_text("%" PRIu64 " regions, tasks and waits were nested more than %d "
                                          "deep, and count as the work of those round them",
                                          spots->too_deep, MAX_OPEN_SPANS));
    if (spots->longest_paused_ns >= NS_PER_MS)
        profile_warn(
            profile,
            format_text("%s paused the recording for %.3f s, which only the wall and CPU times include",
                        spots->is_paused_from_outside ? "you or the program" : "the program",
                        seconds(spots->longest_paused_ns)));
}

void blind_spots_sum_up(struct blind_spots *spots, int64_t wall_ns, bool is_cut_in_time,
                        struct profile *profile)
{
    bool has_no_events = spots->images_without_events == spots->images;
    int64_t untraced_ns = has_no_events ? wall_ns : earlier(wall_ns, length_of_gaps(spots));
    if (spots->ranks_without_events > 0)
        untraced_ns += (int64_t)((double)(wall_ns - untraced_ns) * (double)spots->ranks_without_events /
                                 (double)spots->ranks);
    profile->totals.untraced_ns += untraced_ns;
    profile->totals.tracing_unknown |= spots->images_without_trace == spots->images;
    profile->totals.lacks_totals |= spots->images_without_trace > 0;
    profile->totals.has_partial_totals |= is_cut_in_time && untraced_ns > 0;
    profile->totals.trace_flags |= spots->flags;
    warn_of_flags(spots, profile);
}

double traced_share(const struct profile *profile)
{
    const struct run_totals *totals = &profile->totals;
    return totals->tracing_unknown || totals->wall_ns <= 0
               ? NAN
               : 1 - (double)totals->untraced_ns / (double)totals->wall_ns;
}

static const char *why_unrecorded(const struct profile *profile, const struct module *module)
{
    if (profile->totals.trace_flags & TRACE_YIELDED_OMPT)
        return "it takes one OMPT tool, and the user's own (or ThreadSanitizer's) was left to load";
    if (library_is_libomp(module->name))
        return "it did not start Lockstep as its OMPT tool; the program has a tool of its own, OMP_TOOL is "
               "disabled, or it was built without OMPT or before version 9";
    if (library_is_libgomp(module->name))
        return "the program's calls of it passed Lockstep by, as under RTLD_DEEPBIND";
    return "Lockstep does not know this runtime";
}

static bool has_regions(const struct profile *profile)
{
    ARRAY_EACH (site, profile->trace.sites)
        if (site->call == CALL_REGION)
            return true;
    return false;
}

/* Starting MPI takes long enough to be sampled. */
static void warn_of_linked_mpi(struct profile *profile)
{
    ARRAY_EACH (image, profile->trace.images)
        if (image->is_rank)
            return;
    ARRAY_EACH (function, profile->functions) {
        const char *name = function->name + text_starts_with(function->name, "PMPI_");
        if (profile->modules.items[function->module].role == ROLE_USER &&
            (strcmp(name, call_name(CALL_MPI_Init)) == 0 ||
             strcmp(name, call_name(CALL_MPI_Init_thread)) == 0)) {
            profile_warn(profile, format_text("the MPI calls of %s were not traced, since the library is "
                                              "linked into it; they were sampled",
                                              function->module_name));
            return;
        }
    }
}

void warn_of_runtimes(struct profile *profile)
{
    warn_of_linked_mpi(profile);
    const struct module *gpu = NULL;
    bool warned_of_openmp = false;
    for (const struct module *module = profile->modules.items;
         module < profile->modules.items + profile->modules.count; module++) {
        gpu = !gpu && module->role == ROLE_GPU ? module : gpu;
        if (module->group != (uint32_t)(module - profile->modules.items))
            continue;
        if (module->is_unknown_openmp_runtime ||
            (module->unrecorded_ns >= NOTABLE_OPENMP_NS && !profile->totals.lacks_totals)) {
            profile_warn(profile, format_text("the OpenMP regions of %s were not recorded: %s. Its waiting "
                                              "is under [OpenMP runtime], and counts as running and working",
                                              module->name, why_unrecorded(profile, module)));
            warned_of_openmp = true;
        }
        if (module->role == ROLE_USER && module->holds_openmp_runtime)
            profile_warn(
                profile,
                format_text(
                    "%s has an OpenMP runtime statically linked in%s. Its waiting counts as running and "
                    "working, and is under [OpenMP runtime] if it has symbols; link the runtime dynamically",
                    module->name, has_regions(profile) ? "" : ", so its regions were not recorded"));
    }
    if (!warned_of_openmp && (profile->totals.trace_flags & TRACE_YIELDED_OMPT))
        profile_warn(profile, format_text("the OpenMP regions of libomp were not recorded: %s",
                                          why_unrecorded(profile, NULL)));
    if (gpu)
        profile_warn(profile,
                     format_text("the program uses a GPU through %s. Time on the GPU is not measured; [GPU "
                                 "runtime] is the host's time there, much of it waiting",
                                 gpu->name));
}
