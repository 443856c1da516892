/* Turns each thread's time into legs, as the timeline passes. The links between them are made elsewhere. */
#ifndef LOCKSTEP_REPLAY_TRACKS_H
#define LOCKSTEP_REPLAY_TRACKS_H

#include "replay/portions.h"

struct open_call {
    const struct site *site;
    uint64_t object;        /* for what lies in a region, the team */
    uint32_t region;        /* as in a stretch */
    uint32_t holder;        /* a strand when it began, or NO_INDEX */
    struct arrival awaited; /* its barrier's hub, or a region's own fork */
    int64_t entered_ns;
    uint64_t happenings; /* to locks, before it */
};

struct track {
    ARRAY(struct open_call) calls;
    struct crowd *crowd;
    struct arrival last; /* where its latest leg ended */
    uint32_t last_site;
    uint32_t position; /* among the living */
    bool is_alive;
    bool is_joined;
    bool is_in_gap;
    bool is_engaged;
    bool has_pauses;
    bool only_calls_mpi; /* it has left an outermost MPI call, and has had no other kind of event since */
    /* A wait that has been left and has no leg yet, since the next event may continue or explain it. */
    const struct site *lingering;
    int64_t left_ns;
    int64_t between_polls_ns; /* the work inside its present wait of polls */
    int64_t company_ns;       /* its process's, at the end of its latest leg */
    int64_t sampled_ns;
    int64_t period_ns; /* the weight of its latest sample */
    ARRAY(struct {
        uint32_t node;
        int64_t weight_ns;
    }) samples; /* since then */
};

/* The threads of one image. */
struct crowd {
    index_array living;
    uint32_t engaged; /* they work, or wait in a way that belongs to parallel work */
    int64_t reached_ns;
    int64_t company_ns; /* with more than one engaged */
    int64_t company_thread_ns;
};

struct tracks {
    struct course *course;
    const struct trace *trace;
    struct track *of_strand;
    struct crowd *of_image;
    struct site_stretches *of_site;
    ARRAY(struct phase) phases;
    struct map phase_by_sites;
    struct map stretch_by_node;
    struct portion_sums portions;
};

void tracks_start(struct tracks *tracks, struct course *course);
/* Completes the course's portions and widths, and frees the rest. */
void tracks_finish(struct tracks *tracks);

static inline struct open_call *track_innermost(const struct track *track)
{
    return track->calls.count ? &track->calls.items[track->calls.count - 1] : NULL;
}

static inline enum wait_kind open_call_kind(const struct open_call *call)
{
    return call ? call_kind(call->site->call) : WAIT_NONE;
}

static inline bool track_waits(const struct track *track)
{
    return track->lingering || open_call_kind(track_innermost(track)) != WAIT_NONE;
}

static inline struct crowd *crowd_of(const struct tracks *tracks, uint32_t strand)
{
    return tracks->of_strand[strand].crowd;
}

void track_begin(struct tracks *tracks, uint32_t strand, int64_t now_ns, struct arrival parent);
void track_end(struct tracks *tracks, uint32_t strand, int64_t now_ns);
/* For a visitor's foresight. */
void tracks_foresee(const struct tracks *tracks, const struct step *step, unsigned stage);
void track_add_sample(struct tracks *tracks, const struct step *step);
/* After its innermost call has changed. */
void track_note_state(struct tracks *tracks, uint32_t strand, int64_t now_ns);

uint32_t tracks_wait_stretch(struct tracks *tracks, const struct site *site);
/* These end a leg now. Work goes up to `site`, which may be NULL. */
struct arrival track_add_wait(struct tracks *tracks, const struct site *site, int64_t now_ns);
void track_add_work(struct tracks *tracks, uint32_t strand, const struct site *site, int64_t now_ns);

/* The latest moment of that thread that another can depend on: now if it works, or else when it began to
 * wait. */
struct arrival track_latest(struct tracks *tracks, uint32_t strand, int64_t now_ns);
/* For a wait whose events do not say who ended it, that of the most likely thread of the image. */
struct arrival tracks_likely_waker(struct tracks *tracks, const struct crowd *crowd, uint32_t waiter,
                                   int64_t now_ns);

static inline void tracks_link(struct tracks *tracks, struct arrival end, struct arrival awaited)
{
    course_link(tracks->course, end, &(struct need){awaited}, 1);
}

/* For a thread that has nothing to do but wait for that. */
static inline void tracks_follow(struct tracks *tracks, struct arrival end, struct arrival awaited)
{
    tracks_link(tracks, end, awaited);
    struct leg *leg = &tracks->course->legs.items[end.mark];
    leg->flags |= leg->flags & LEG_WAITED ? LEG_FOLLOWS : 0;
}

#endif
