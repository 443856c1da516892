#include "cli/recording.h"

#include <limits.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/finishing.h"
#include "elf/program.h"
#include "experiment/directory.h"
#include "experiment/spool.h"
#include "job/launchers.h"
#include "launch/application.h"
#include "launch/system.h"
#include "model/caveats.h"
#include "util/clock.h"
#include "util/progress.h"
#include "util/text.h"

#define PATIENCE_FOR_STRAGGLERS_NS (250 * NS_PER_MS)
/* Open MPI takes two seconds to kill its ranks. */
#define PATIENCE_FOR_THE_DYING_NS (4 * NS_PER_S)
#define POLL_NS (10 * NS_PER_MS)

bool recording_prepare(struct run *run, struct error *error)
{
    struct manifest *manifest = &run->manifest;
    struct utsname names = {0};
    uname(&names);
    manifest->host = copy_text(names.nodename);
    for (char **word = run->command; *word; word++)
        ARRAY_PUSH(manifest->command, copy_text(*word));
    return !run->spool_parent || (manifest->spool = spool_create(run->spool_parent, error));
}

static bool find_directories(struct run *run, struct error *error)
{
    const char *spool = run->manifest.spool;
    AUTO_FREE char *folder = format_text("%s/" PROCESSES_FOLDER, run->experiment);
    run->record_directory = realpath(spool ? spool : folder, NULL);
    run->shared_directory = spool ? realpath(folder, NULL) : NULL;
    if (!run->record_directory || strlen(run->record_directory) > PATH_MAX - NAME_MAX)
        return FAIL(error,
                    "%s: its whole path is too long or cannot be searched; choose another place with -o",
                    run->experiment);
    return true;
}

static bool check_mapping(const struct run *run, struct error *error)
{
    return directory_supports_mapping(run->record_directory) ||
           FAIL(error, "%s: this file system cannot map files; give --spool a local directory",
                run->record_directory);
}

static void note_start(struct run *run)
{
    run->job_start_realtime_ns = run->manifest.start_realtime_ns = clock_ns(CLOCK_REALTIME);
    run->manifest.start_ns = now_ns();
}

bool recording_create(struct run *run, struct error *error)
{
    struct manifest *manifest = &run->manifest;
    struct error ignored;
    if (!run->output)
        run->experiment = experiment_create_numbered(application_of(run->command), error);
    else if (experiment_create(run->output, run->force, error))
        run->experiment = copy_text(run->output);
    if (!run->experiment || !find_directories(run, error) || !check_mapping(run, error) ||
        (manifest->spool && !run->is_rank && !spool_link(manifest->spool, run->experiment, error)))
        return false;
    note_start(run);
    /* On a full disk the program still runs, and the report says what is missing. */
    manifest_write(run->experiment, manifest, &ignored);
    return true;
}

bool recording_share(struct run *run, struct error *error)
{
    struct manifest job;
    struct error ignored;
    note_start(run);
    if (manifest_read(run->experiment, &job, &ignored) == MANIFEST_READ)
        run->job_start_realtime_ns = job.start_realtime_ns;
    manifest_free(&job);
    return find_directories(run, error) && (!run->manifest.spool || check_mapping(run, error));
}

void recording_discard(const struct run *run)
{
    if (run->experiment)
        experiment_empty(run->experiment);
    if (run->experiment && !run->output_existed)
        rmdir(run->experiment);
    if (run->manifest.spool)
        rmdir(run->manifest.spool);
}

void recording_export(void *context)
{
    const struct run *run = context;
    const struct manifest *manifest = &run->manifest;
    uint64_t open_ns = (uint64_t)(run->job_start_realtime_ns + manifest->start_after_ns);
    struct settings settings = {
        .rate_hz = (uint64_t)manifest->rate_hz,
        .use_perf = run->clock != SAMPLE_CLOCK_TIMER,
        .signal_kernel_ticks = kernel_defers_timer_signals(),
        .window_open_ns = manifest->start_after_ns ? open_ns : 0,
        .window_close_ns = manifest->duration_ns ? open_ns + (uint64_t)manifest->duration_ns : UINT64_MAX,
        .event_bytes = run->no_trace ? 0 : (uint64_t)run->event_bytes,
        .takes_no_samples = run->no_samples,
        .only_pid = run->no_children ? (uint64_t)getpid() : 0,
        .toggle_signal = (uint64_t)manifest->toggle_signal,
        .starts_paused = run->starts_paused,
        .heap_interval_bytes = run->watches_heap ? (uint64_t)run->heap_interval_bytes : 0,
    };
    if (!obstacle_forbids_preload(manifest->obstacle))
        preload_export(&run->preload, &(struct orders){run->record_directory, run->shared_directory,
                                                       run->trace_ranks, run->counter_orders, settings});
}

/* A failure here comes up again at the end, and is reported then. */
void recording_copy_spool(void *context)
{
    const struct run *run = context;
    struct error ignored;
    spool_copy(run->manifest.spool, run->experiment, &ignored);
}

void recording_end(const struct run *run, struct manifest *manifest)
{
    text_array files = {0};
    struct error error;
    experiment_list_process_files(run->experiment, manifest->spool, &files);
    manifest->process_files = (int64_t)files.count;
    text_array_free(&files);
    if (!manifest_write(run->experiment, manifest, &error) && !run->quiet)
        complain("%s; the run took %.3f s, and %.3f s of CPU time", error.message, seconds(manifest->wall_ns),
                 seconds(manifest->cpu_ns));
}

struct last_steps {
    const struct run *run;
    const struct manifest *manifest;
};

/* Helpers such as an MPI library's daemon end a moment after the program does, and so do the ranks of a
   launcher that has failed or was interrupted. */
static void await_stragglers(const struct run *run, const struct manifest *manifest)
{
    bool are_dying = manifest->interrupted_ns ||
                     (is_launcher(run->command[0]) && (manifest->signal || manifest->exit_code));
    int64_t deadline_ns = now_ns() + (are_dying ? earlier(PATIENCE_FOR_THE_DYING_NS, run->finish_limit_ns / 2)
                                                : PATIENCE_FOR_STRAGGLERS_NS);
    while (manifest->process_files > 1 && experiment_is_being_recorded(run->experiment) &&
           now_ns() < deadline_ns)
        sleep_ns(POLL_NS);
}

static void finish(void *context)
{
    const struct last_steps *steps = context;
    const struct run *run = steps->run;
    struct finishing finishing = {run->experiment, .finalize = !run->no_finalize,
                                  .print_summary = !run->quiet};
    struct error error;
    await_stragglers(run, steps->manifest);
    if (!run->quiet)
        progress_enable();
    if (!finish_experiment(&finishing, &error))
        complain("%s; what was recorded is kept, and `lockstep finalize` can try again", error.message);
}

static void finish_in_time(const struct run *run, const struct manifest *manifest)
{
    if (run->quiet && manifest->obstacle != OBSTACLE_NONE && manifest->process_files == 0)
        complain("%s has no profile: %s", run->command[0], obstacle_explanation(manifest->obstacle));
    if ((run->quiet && run->no_finalize && !manifest->spool) ||
        run_within((struct task){finish, &(struct last_steps){run, manifest}}, run->finish_limit_ns))
        return;
    AUTO_FREE char *word = text_shell_word(run->experiment);
    complain("the recording is safe but not finalized; before the next rebuild, run `lockstep finalize %s`%s",
             word, manifest->spool ? " on this host, which has its spool" : "");
}

void recording_finish(const struct run *run, const struct manifest *manifest)
{
    finish_in_time(run, manifest);
    if (run->variant.when_finished)
        run->variant.when_finished(run->experiment, run->variant.context);
}
