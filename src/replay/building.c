#include "replay/building.h"

#include <inttypes.h>

#include "replay/listening_links.h"
#include "replay/mpi_links.h"
#include "replay/process_links.h"
#include "replay/thread_links.h"

struct building {
    struct tracks tracks;
    struct mpi_links mpi;
    struct thread_links *threads;
    struct process_links *processes;
    struct listening_links listeners;
    int64_t *waiting_since_ns; /* by strand, if its record ends inside a wait */
};

bool has_course(const struct profile *profile)
{
    ARRAY_EACH (image, profile->trace.images)
        if (image->flags & TRACE_KEEPS_EVENTS)
            return true;
    return false;
}

static void on_enter(struct building *building, const struct step *step)
{
    struct track *track = &building->tracks.of_strand[step->strand];
    const struct open_call *outer = track_innermost(track);
    enum call entered = step->site->call;
    bool is_of_team = outer && (entered == CALL_TASK || call_runs_tasks(entered));
    struct open_call call = {step->site,
                             is_of_team ? outer->object : step->event->object,
                             entered == CALL_REGION || entered == CALL_MEMBER
                                 ? (uint32_t)(step->site - building->tracks.trace->sites.items)
                             : outer ? outer->region
                                     : NO_INDEX,
                             NO_INDEX,
                             NO_ARRIVAL,
                             step->time_ns};
    if (!(call_is_mpi(entered) && mpi_links_resume_polls(&building->mpi, step)))
        thread_links_enter(building->threads, step, &call);
    ARRAY_PUSH(track->calls, call);
    if (call_is_mpi(entered))
        matching_take_step(building->mpi.matching, step);
    else if (call_awaits_child(entered))
        process_links_enter(building->processes, step);
    else if (call_kind(entered) == WAIT_IO)
        listening_links_enter(&building->listeners, step);
}

static void on_leave(struct building *building, const struct step *step)
{
    struct track *track = &building->tracks.of_strand[step->strand];
    const struct open_call *call = track_innermost(track);
    if (step->event->is_unfinished && open_call_kind(call) != WAIT_NONE &&
        track->last.time_ns < step->time_ns)
        building->waiting_since_ns[step->strand] = track->last.time_ns;
    bool is_of_mpi = call_is_mpi(call->site->call) &&
                     image_of_strand(building->tracks.trace, step->strand)->world != NO_INDEX;
    track->only_calls_mpi = is_of_mpi && track->calls.count == 1;
    if (is_of_mpi)
        matching_take_step(building->mpi.matching, step);
    else if (call_awaits_child(call->site->call))
        process_links_leave(building->processes, step);
    else
        thread_links_leave(building->threads, step);
    enum wait_kind kind = open_call_kind(call);
    bool is_passive = kind == WAIT_IO || kind == WAIT_SLEEP;
    if (is_passive && !call_is_mpi(call->site->call) && !step->event->is_unfinished)
        listening_links_leave(&building->listeners, step, call);
    else if (step->event->is_unfinished && kind != WAIT_NONE && kind != WAIT_IDLE && !is_passive)
        course_note_unfinished(building->tracks.course, track->last.mark);
    track->calls.count--;
}

static void on_event(struct building *building, const struct step *step)
{
    struct track *track = &building->tracks.of_strand[step->strand];
    enum happening what = step->event->what;

    if (what == HAPPENS_NOTE)
        return;
    track->only_calls_mpi = false;
    thread_links_close_joins(building->threads, step);
    if (what == HAPPENS_ENTER) {
        on_enter(building, step);
    } else if (what == HAPPENS_LEAVE) {
        on_leave(building, step);
    } else if (what == HAPPENS_RELEASE) {
        thread_links_release(building->threads, step);
    } else if (what == HAPPENS_RENAME) {
        track_innermost(track)->site = step->site;
    } else {
        track_add_work(&building->tracks, step->strand, NULL, step->time_ns);
        track->is_in_gap = what == HAPPENS_GAP_BEGINS;
        matching_take_step(building->mpi.matching, step);
    }
    track_note_state(&building->tracks, step->strand, step->time_ns);
}

NOT_INLINED static void on_any_step(struct building *building, const struct step *step)
{
    if (step->kind == STEP_EVENT) {
        on_event(building, step);
    } else if (step->kind == STEP_SAMPLE) {
        track_add_sample(&building->tracks, step);
    } else if (step->kind == STEP_THREAD_STARTS) {
        building->waiting_since_ns[step->strand] = INT64_MAX;
        track_begin(&building->tracks, step->strand, step->time_ns,
                    crowd_of(&building->tracks, step->strand)->living.count > 0
                        ? thread_links_creation(building->threads, step)
                        : process_links_launch(building->processes, step));
    } else {
        thread_links_close_joins(building->threads, step);
        thread_links_end(building->threads, step);
        track_end(&building->tracks, step->strand, step->time_ns);
        struct arrival exit =
            process_links_end(building->processes, step, building->waiting_since_ns[step->strand]);
        if (exit.strand != NO_INDEX)
            listening_links_exit(&building->listeners, exit);
    }
}

NOT_INLINED static void enter_next_mpi_call(struct building *building, struct track *track,
                                            const struct step *step)
{
    track_add_work(&building->tracks, step->strand, step->site, step->time_ns);
    track->between_polls_ns = 0;
    track->calls.items[track->calls.count++] =
        (struct open_call){step->site, step->event->object, NO_INDEX, NO_INDEX, NO_ARRIVAL, step->time_ns};
    matching_take_step(building->mpi.matching, step);
}

NOT_INLINED static void leave_next_mpi_call(struct building *building, struct track *track,
                                            const struct step *step)
{
    matching_take_step(building->mpi.matching, step);
    track->calls.count = 0;
}

/* Most events are of one MPI call after another, and those need nothing of the links between threads. */
static void on_step(const struct step *step, void *context)
{
    struct building *building = context;
    struct track *track = &building->tracks.of_strand[step->strand];
    enum happening what = step->kind == STEP_EVENT ? step->event->what : HAPPENS_NOTE;
    if (what == HAPPENS_FACT)
        matching_take_step(building->mpi.matching, step);
    else if (what == HAPPENS_LEAVE && track->only_calls_mpi && !step->event->is_unfinished)
        leave_next_mpi_call(building, track, step);
    else if (what == HAPPENS_ENTER && track->only_calls_mpi && call_is_mpi(step->site->call) &&
             track->calls.count == 0 && !track->lingering)
        enter_next_mpi_call(building, track, step);
    else
        on_any_step(building, step);
}

static void foresee(const struct step *step, unsigned stage, void *context)
{
    const struct building *building = context;
    tracks_foresee(&building->tracks, step, stage);
    matching_foresee(building->mpi.matching, step, stage);
}

static void add_legs(struct course *course)
{
    const struct profile *profile = course->profile;
    course_start(course);
    struct building building = {.waiting_since_ns = allocate(profile->trace.strands.count, sizeof(int64_t))};
    tracks_start(&building.tracks, course);
    mpi_links_start(&building.mpi, &building.tracks);
    building.threads = thread_links_start(&building.tracks);
    building.processes = process_links_start(&building.tracks);
    listening_links_start(&building.listeners, &building.tracks);
    course->is_intact =
        timeline_walk(profile, WITH_SAMPLES, (struct step_visitor){on_step, &building, foresee});
    mpi_links_finish(&building.mpi);
    thread_links_free(building.threads);
    process_links_finish(building.processes);
    tracks_finish(&building.tracks);
    free(building.waiting_since_ns);
    stalls_finish(&course->stalls);
}

struct course_figures {
    int64_t wall_ns;
    bool is_intact, sees_all_ranks;
};

static bool recall_sums(struct course *course)
{
    const struct derived *kept = &course->memory->derived;
    size_t size;
    AUTO_FREE struct course_figures *figures = derived_find(kept, ASK_FIGURES, &size);
    if (!figures)
        return false;
    course->wall_ns = figures->wall_ns;
    course->is_intact = figures->is_intact;
    course->sees_all_ranks = figures->sees_all_ranks;
    course->widths = derived_find(kept, ASK_WIDTHS, &size);
    if (course->widths && DERIVED_FIND_ARRAY(kept, ASK_STRETCHES, course->stretches) &&
        DERIVED_FIND_ARRAY(kept, ASK_PORTIONS, course->portions))
        return true;
    free(course->widths);
    free(course->stretches.items);
    *course = (struct course){course->profile, course->memory};
    return false;
}

static void keep_sums(const struct course *course)
{
    struct derived *kept = &course->memory->derived;
    struct course_figures figures = {course->wall_ns, course->is_intact, course->sees_all_ranks};
    DERIVED_ADD_ARRAY(kept, ASK_STRETCHES, course->stretches);
    DERIVED_ADD_ARRAY(kept, ASK_PORTIONS, course->portions);
    derived_add(kept, ASK_WIDTHS, course->widths,
                course->profile->trace.images.count * sizeof *course->widths);
    derived_add(kept, ASK_FIGURES, &figures, sizeof figures);
}

static void open_course(struct course *course, const struct profile *profile)
{
    *course = (struct course){profile, allocate(1, sizeof *course->memory)};
    derived_open(&course->memory->derived, profile, "course", 0);
}

bool course_is_kept(const struct profile *profile)
{
    struct course course;
    open_course(&course, profile);
    size_t size;
    AUTO_FREE void *path = derived_find(&course.memory->derived, ASK_PATH_TIMES, &size);
    course_free(&course);
    return path != NULL;
}

bool course_build(struct course *course, const struct profile *profile, struct error *error)
{
    open_course(course, profile);
    if (profile->experiments.count > 1)
        return FAIL(error,
                    "this view follows one run through time; name one experiment, or use `lockstep diff`");
    uint64_t calls = count_traced_calls(&profile->trace);
    if (calls > MOST_CALLS_IN_COURSE)
        return FAIL(error,
                    "%s has %" PRIu64
                    " calls, and at most %d can be replayed; record with a smaller --max-size",
                    profile->experiments.items[0], calls, MOST_CALLS_IN_COURSE);
    if (!recall_sums(course)) {
        add_legs(course);
        keep_sums(course);
    }
    return true;
}

const struct course *course_with_legs(const struct course *course)
{
    struct course_memory *memory = course->memory;
    if (course->legs.count > 0)
        return course;
    if (!memory->with_legs) {
        memory->with_legs = allocate(1, sizeof *memory->with_legs);
        memory->with_legs->profile = course->profile;
        add_legs(memory->with_legs);
    }
    return memory->with_legs;
}
