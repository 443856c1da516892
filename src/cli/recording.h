/* What one `lockstep run` was asked for, and the experiment that it writes. */
#ifndef LOCKSTEP_CLI_RECORDING_H
#define LOCKSTEP_CLI_RECORDING_H

#include "cli/commands.h"
#include "counters/request.h"
#include "experiment/manifest.h"
#include "launch/origin.h"
#include "launch/preload.h"
#include "launch/supervisor.h"

enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };
enum { SAMPLE_CLOCK_AUTO, SAMPLE_CLOCK_PERF, SAMPLE_CLOCK_TIMER };

struct run {
    const char *output;
    const char *spool_parent;
    const char *trace_ranks;
    const char *toggle_signal;
    int clock;
    bool quiet;
    bool force;
    bool no_finalize;
    bool no_trace;
    bool no_samples;
    bool no_children;
    bool starts_paused;
    bool watches_heap;
    int64_t heap_interval_bytes;
    int64_t event_bytes;
    int64_t timeout_ns;
    int64_t finish_limit_ns;
    struct counter_request counters;
    int counter_domain;
    char **command;
    struct run_variant variant;

    bool is_rank; /* a launcher started this `run`, and others like it */
    struct origin origin;
    char *experiment;
    bool output_existed;
    char *counter_orders; /* NULL without counters */
    char *record_directory;
    char *shared_directory; /* NULL without a spool */
    int64_t job_start_realtime_ns;
    struct preload preload;
    struct manifest manifest; /* a rank's has its own host, start and spool */
};

/* Makes the spool, if one is wanted. */
bool recording_prepare(struct run *run, struct error *error);
/* Makes a new experiment and its manifest. */
bool recording_create(struct run *run, struct error *error);
/* Takes part in the experiment that another rank has made. */
bool recording_share(struct run *run, struct error *error);
void recording_discard(const struct run *run);

/* The context of these two tasks is the run. The first changes this process's environment. */
void recording_export(void *context);
void recording_copy_spool(void *context);

/* Counts the process files, and stores a manifest that has its end. */
void recording_end(const struct run *run, struct manifest *manifest);
/* Finalizes and prints the summary, as far as the options and the time limit allow. */
void recording_finish(const struct run *run, const struct manifest *manifest);

#endif
