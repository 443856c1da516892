/* One or more experiments, reduced to a tree of call paths and to figures for each thread. Its size follows
   the number of distinct paths, and not the length of the run. */
#ifndef LOCKSTEP_MODEL_PROFILE_H
#define LOCKSTEP_MODEL_PROFILE_H

#include "experiment/manifest.h"
#include "format/records.h"
#include "model/counts.h"
#include "model/heap.h"
#include "model/provenance.h"
#include "model/roles.h"
#include "model/trace.h"
#include "symbols/table.h"

#define ROOT_NODE 0
#define MARKER_MODULE 0
/* In any module, an offset that stands for a marker rather than for code. */
#define LABEL_OFFSET(marker) ((uint64_t)1 << 63 | (marker))
#define MPI_CALL_LABEL(call) LABEL_OFFSET(MARKER_COUNT + (call))

struct module {
    const char *experiment;
    const char *path;
    const char *name;
    uint64_t identity;
    struct module_record record;
    int64_t binary_mtime_ns;
    uint32_t group; /* joins the builds of one file in several experiments, and not namesakes in one */
    enum module_role role;
    int64_t unrecorded_ns;     /* of samples through this OpenMP runtime, where it reported no regions */
    bool holds_openmp_runtime; /* set by profile_add_names, like the next */
    bool is_unknown_openmp_runtime;
};

/* Its frames, set by profile_add_names, run from the outermost to the innermost inlined one. */
struct location {
    uint64_t offset;
    uint32_t module;
    uint32_t first_frame;
    uint32_t frame_count;
    bool is_needed;         /* it gets names even without time */
    bool is_linked_runtime; /* of OpenMP, in a binary of the user's */
};

/* A call path. A parent comes before its children; the root stands for no frame. */
struct node {
    uint32_t parent;
    uint32_t location;
    uint32_t first_child; /* 0 for none, like the next */
    uint32_t next_sibling;
    int64_t self_ns;
    int64_t total_ns;
    uint32_t samples;
    uint8_t cut;      /* the marker that says why this path does not reach its thread's start, or 0 */
    bool abbreviated; /* frames are left out of its middle */
    bool paused;
};

/* What one thread of a rank adds to a node. */
struct rank_time {
    int32_t rank;
    uint32_t node;
    int64_t self_ns;
};

struct function {
    const char *name;
    const char *module_name;
    uint32_t module;
    uint32_t line;
    const char *file; /* NULL if unknown */
};

struct frame {
    const char *file; /* NULL if unknown */
    uint32_t function;
    uint32_t line : 31;
    bool outlined : 1; /* an OpenMP body or its helper; the function is its container, if that is known */
};

struct thread_summary {
    const char *host;
    const char *name;
    uint32_t pid;
    int32_t rank; /* or NO_RANK */
    uint32_t tid;
    uint32_t number;
    uint32_t flags;
    bool missed_by_ticks;
    bool is_mpi_helper; /* the library started it for itself */
    int64_t start_ns;
    int64_t end_ns;
    int64_t cpu_ns;
    int64_t sampled_ns;
    uint64_t samples;
    int64_t sampled_in_waits_ns;
    int64_t sampled_in_pauses_ns;
    bool has_totals; /* so that the next two are known */
    int64_t wait_ns[WAIT_KIND_COUNT];
    int64_t paused_ns;
    uint32_t affinity; /* its index among the profile's, or NO_INDEX */
    uint32_t counts;   /* its index in counting.of_threads, plus 1; 0 if it has none */
};

struct run_totals {
    int64_t wall_ns;
    int64_t cpu_ns;
    uint64_t samples;
    uint64_t whole_samples;
    uint64_t lost_records;
    uint64_t processes;
    uint64_t ranks;
    uint64_t hosts;
    int64_t clock_error_ns; /* between any two ranks of a job */
    uint64_t backward_messages;
    bool clock_error_unknown;
    bool ranks_span_clocks;
    uint32_t thread_flags; /* of all threads together */
    double rate_hz;        /* what the clock could deliver; 0 if unknown */
    int64_t from_ns;
    int64_t paused_cpu_ns;
    int64_t untraced_ns; /* of the wall time, when some thread's events are missing */
    bool tracing_unknown;
    bool lacks_totals;       /* of waits and regions, for some process */
    bool has_partial_totals; /* they come from events, and some are missing */
    uint32_t trace_flags;
    bool is_part_of_run;
    bool is_cut_by_filter; /* in time, which counts and the heap do not follow */
    bool is_selection;     /* of threads or processes */
    bool times_unknown;    /* nothing at all was recorded */
    bool has_unfollowed;
    bool incomplete;
    bool running;
};

/* Texts last as long as the profile. Equal hosts, files and module names are the same pointer. */
struct profile {
    struct text_pool texts;
    ARRAY(struct text_pool) name_pools; /* where the functions' names are */
    text_array experiments;
    struct manifest manifest; /* of the first experiment */
    struct run_totals totals;
    struct provenance provenance;
    bool has_raw_stacks;
    const char *whole_experiment; /* its path, if it is all of one that has ended; see model/derived.h */
    bool must_keep_results;       /* which are then worked out anew */
    text_array warnings;
    ARRAY(struct thread_summary) threads;
    ARRAY(struct module) modules;
    ARRAY(struct location) locations;
    ARRAY(struct node) nodes;
    ARRAY(struct rank_time) rank_times;
    ARRAY(struct function) functions;
    ARRAY(struct frame) frames;
    ARRAY(struct affinity_record) affinities;
    struct trace trace;
    struct counting counting;
    struct heap_profile heap;
    struct map module_by_identity;
    struct map location_by_address;
    struct map node_by_parent;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

const char *profile_text(struct profile *profile, const char *text);
/* Takes the allocated text. */
void profile_warn(struct profile *profile, char *warning);

uint32_t profile_module(struct profile *profile, const char *experiment, const struct module_record *record,
                        const char *path);
/* Returns its index. */
uint32_t profile_need_location(struct profile *profile, uint32_t module, uint64_t offset);
/* The path that goes on from `parent` to this address. */
uint32_t profile_node(struct profile *profile, uint32_t parent, uint32_t module, uint64_t offset);
/* Makes the path's frames get names, even without time. */
void profile_need_path(struct profile *profile, uint32_t node);
/* Sums the totals and links the paths that have time. No node may be added afterwards. */
void profile_finish_tree(struct profile *profile);
/* A copy whose tree is unfinished and has no time. It borrows all but its nodes, which the caller frees. */
struct profile profile_without_weights(const struct profile *profile);

static inline bool node_is_mpi_call(const struct profile *profile, uint32_t node)
{
    return profile->locations.items[profile->nodes.items[node].location].offset >= MPI_CALL_LABEL(0);
}

/* Whether it was recorded without a clock's samples, on purpose. */
static inline bool profile_is_unsampled(const struct profile *profile)
{
    return (profile->totals.thread_flags & THREAD_UNSAMPLED) && profile->totals.samples == 0;
}

/* Whether the file that it was read from lacks any of those. */
static inline bool profile_lacks(const struct profile *profile, unsigned what)
{
    return profile->provenance.lacks & what;
}

static inline int64_t profile_sampled_ns(const struct profile *profile)
{
    return profile->nodes.items[ROOT_NODE].total_ns;
}

#endif
