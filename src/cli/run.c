#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/joining.h"
#include "cli/leaving.h"
#include "cli/options.h"
#include "elf/program.h"
#include "job/launchers.h"
#include "launch/system.h"
#include "launch/toggle.h"
#include "util/clock.h"

#define DEFAULT_RATE_HZ 500
/* Without samples, the timer still keeps CPU times and counts up to date for a process that is killed. */
#define UNSAMPLED_RATE_HZ 100
#define DEFAULT_FINISH_LIMIT_NS (10 * NS_PER_S)
#define DEFAULT_EVENT_BYTES ((int64_t)256 << 20)
#define FEWEST_EVENT_BYTES ((int64_t)256 << 10)
#define DEFAULT_HEAP_INTERVAL_BYTES ((int64_t)64 << 10)
#define LONGEST_HEAP_INTERVAL_BYTES ((int64_t)1 << 30)
#define NOT_GIVEN (-1)

static void print_more_help(void)
{
    puts("The command keeps its input, output and terminal, and Lockstep ends as it did.\n"
         "Lockstep exits 125 for a failure of its own, 126 if the command cannot be run,\n"
         "and 127 if it is not found.\n\n"
         "Examples:\n"
         "  lockstep run ./app input.dat\n"
         "  lockstep run mpirun -np 4 ./app\n"
         "  srun lockstep run --trace-ranks 0-3 ./app\n"
         "  lockstep run -o before.lockstep --rate 2000 ./short-test\n"
         "  lockstep run --counters cycles,instructions ./app\n"
         "  lockstep run --start-after 60 --duration 30 ./long-job.sh\n"
         "  lockstep run --spool /tmp -o $SCRATCH/job.lockstep ./app");
}

static bool check_options(struct run *run, struct error *error)
{
    struct manifest *manifest = &run->manifest;
    if (!run->command[0])
        return FAIL(error, "no command to run; try `lockstep run ./app`");
    if (run->no_samples && (manifest->rate_hz != NOT_GIVEN || run->clock != SAMPLE_CLOCK_AUTO))
        return FAIL(error, "--no-samples turns off the clock that --rate and --clock set; give only one");
    if (manifest->rate_hz == NOT_GIVEN)
        manifest->rate_hz = run->no_samples ? UNSAMPLED_RATE_HZ : DEFAULT_RATE_HZ;
    if (manifest->rate_hz < 1 || manifest->rate_hz > MAX_RATE_HZ)
        return FAIL(error, "--rate takes 1 to %d samples a second, not %lld", MAX_RATE_HZ,
                    (long long)manifest->rate_hz);
    if (manifest->duration_ns == 0 || run->timeout_ns == 0)
        return FAIL(error, "--%s must be more than 0 seconds", run->timeout_ns == 0 ? "timeout" : "duration");
    if (run->event_bytes < FEWEST_EVENT_BYTES)
        return FAIL(error, "--max-size must be at least 256K; --no-trace keeps no events at all");
    if (run->no_trace && run->trace_ranks)
        return FAIL(error,
                    "--no-trace keeps no events, and --trace-ranks those of some ranks; give only one");
    int toggle_signal = 0;
    if (run->toggle_signal && !toggle_signal_parse(run->toggle_signal, &toggle_signal, error))
        return false;
    manifest->toggle_signal = toggle_signal;
    manifest->starts_paused = run->starts_paused;
    manifest->no_children = run->no_children;
    manifest->duration_ns = manifest->duration_ns == NOT_GIVEN ? 0 : manifest->duration_ns;
    run->timeout_ns = run->timeout_ns == NOT_GIVEN ? 0 : run->timeout_ns;
    return true;
}

static bool check_measurements(struct run *run, struct error *error)
{
    run->watches_heap |= run->heap_interval_bytes != NOT_GIVEN;
    if (run->heap_interval_bytes == NOT_GIVEN)
        run->heap_interval_bytes = DEFAULT_HEAP_INTERVAL_BYTES;
    if (run->heap_interval_bytes < 1 || run->heap_interval_bytes > LONGEST_HEAP_INTERVAL_BYTES)
        return FAIL(error, "--heap-interval takes 1 to 1G bytes; 1 records every allocation");
    run->counters.domain =
        run->counter_domain == NOT_GIVEN ? DOMAIN_NATURAL : DOMAIN_USER + run->counter_domain;
    return counter_request_resolve(&run->counters, &run->counter_orders, error);
}

static bool choose_clock(struct run *run, struct error *error)
{
    if (run->no_samples)
        run->clock = SAMPLE_CLOCK_TIMER;
    int denial = run->clock == SAMPLE_CLOCK_TIMER ? 0 : perf_denial();
    if (denial && run->clock == SAMPLE_CLOCK_PERF)
        return FAIL(
            error,
            "perf events are denied here (%s); use --clock auto, or ask for kernel.perf_event_paranoid=2",
            strerror(denial));
    if (denial) {
        run->manifest.perf_error = copy_text(strerror(denial));
        run->clock = SAMPLE_CLOCK_TIMER;
    }
    return true;
}

static int fail_to_execute(const char *command, int cause, bool exists)
{
    if (cause == ENOENT && exists)
        complain(
            "%s: its interpreter or loader was not found; check its #! line, which a DOS line end can spoil",
            command);
    else if (cause == ENOENT && !strchr(command, '/'))
        complain("%s: command not found%s%s", command, access(command, X_OK) == 0 ? "; try ./" : "",
                 access(command, X_OK) == 0 ? command : "");
    else
        complain("%s: %s", command, strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static bool start_and_watch(struct run *run, struct outcome *outcome, struct error *error)
{
    struct supervision supervision = {
        .command = run->command,
        .prepare = {recording_export, run},
        .periodic = {run->manifest.spool ? recording_copy_spool : NULL, run},
        .timeout_ns = run->timeout_ns,
        .toggle_signal = (int)run->manifest.toggle_signal,
        .is_rank = run->is_rank,
    };
    bool ran = supervise(&supervision, outcome, error);
    /* Other ranks may still need it, and finalizing removes it. */
    AUTO_FREE char *toggled = format_text("%s/" TOGGLED_FILE_NAME, run->record_directory);
    if (run->toggle_signal && (!run->is_rank || run->manifest.spool))
        unlink(toggled);
    return ran;
}

static int fail(const struct error *error)
{
    complain("%s", error->message);
    return EXIT_OWN_FAILURE;
}

static void end_manifest(struct run *run, const struct outcome *outcome)
{
    struct manifest *manifest = &run->manifest;
    manifest->pid = outcome->pid;
    manifest->wall_ns = outcome->end_ns - manifest->start_ns;
    manifest->cpu_ns = outcome->cpu_ns;
    manifest->exit_code = WIFEXITED(outcome->status) ? WEXITSTATUS(outcome->status) : 0;
    manifest->signal = WIFSIGNALED(outcome->status) ? WTERMSIG(outcome->status) : 0;
    manifest->timed_out = outcome->timed_out;
    manifest->interrupted_ns = outcome->interrupted_ns ? outcome->interrupted_ns - manifest->start_ns : 0;
    recording_end(run, manifest);
}

/* This and the next two return 0 if the program ran. */
static int record_alone(struct run *run, struct outcome *outcome)
{
    struct error error;
    bool ran = recording_create(run, &error) && start_and_watch(run, outcome, &error);
    if (!ran || outcome->exec_error) {
        recording_discard(run);
        return ran ? fail_to_execute(run->command[0], outcome->exec_error, true) : fail(&error);
    }
    end_manifest(run, outcome);
    recording_finish(run, &run->manifest);
    return 0;
}

/* A rank that has enrolled must sign off whatever happens, and leaves the experiment to the others. */
static int record_as_rank(struct run *run, struct outcome *outcome)
{
    struct error error;
    struct leaving leaving;
    enum joining joining = join_job(run, &error);
    if (joining == NOT_ENROLLED)
        return fail(&error);
    struct outcome *shared = leaving_prepare(&leaving, run);
    bool ran = joining == READY && start_and_watch(run, shared, &error);
    int failure = !ran                 ? fail(&error)
                  : shared->exec_error ? fail_to_execute(run->command[0], shared->exec_error, true)
                                       : 0;
    if (failure)
        *shared = (struct outcome){.status = W_EXITCODE(failure, 0), .end_ns = now_ns()};
    *outcome = *shared;
    leave_job(&leaving);
    return failure;
}

/* In `lockstep run mpirun lockstep run ./app`, one experiment is wanted. */
static bool yields_to_outer_run(const struct run *run)
{
    const char *preloaded = getenv("LD_PRELOAD");
    if (!run->is_rank || run->output || !getenv(ENV_SETTINGS) || !preloaded ||
        !strstr(preloaded, RUNTIME_FILE_NAME))
        return false;
    if (run->origin.job.rank == 0 && !run->quiet)
        complain("an outer `lockstep run` records this job, with its own options; give -o for a separate "
                 "experiment");
    return true;
}

static int record(struct run *run, struct outcome *outcome)
{
    struct error error;
    char program[PATH_MAX];
    const char *name = run->command[0];
    if (!check_options(run, &error) || !check_measurements(run, &error))
        return fail(&error);
    run->is_rank = !run->variant.is_alone && !is_launcher(name) && origin_find(&run->origin);
    run->manifest.job_size = run->is_rank ? later(0, run->origin.job.size) : 0;
    /* A mistyped command must not cost the experiment that --force would replace. */
    if (!program_search(name, getenv("PATH"), program, sizeof program)) {
        execvp(name, run->command);
        return fail_to_execute(name, errno, false);
    }
    run->manifest.obstacle = program_obstacle(AT_FDCWD, program);
    if (run->manifest.obstacle == OBSTACLE_NO_INTERPRETER)
        return fail_to_execute(name, ENOENT, true);
    if (yields_to_outer_run(run)) {
        execvp(name, run->command);
        return fail_to_execute(name, errno, true);
    }
    supervisor_init();
    run->output_existed = run->output && access(run->output, F_OK) == 0;
    if (!choose_clock(run, &error) || !preload_find(&run->preload, run->watches_heap, &error) ||
        !recording_prepare(run, &error))
        return fail(&error);
    return run->is_rank ? record_as_rank(run, outcome) : record_alone(run, outcome);
}

static enum parse_result parse_options(struct run *run, int count, char **arguments, int *first)
{
    const struct option_spec options[] = {
        {"output", OPTION_TEXT, 'o', &run->output, "DIR", "the experiment; PROGRAM.N.lockstep by default"},
        {"force", OPTION_FLAG, 0, &run->force, NULL, "replace that experiment if it exists"},
        {"rate", OPTION_COUNT, 0, &run->manifest.rate_hz, "HZ",
         "samples a CPU second in each thread; 500 by default"},
        {"clock", OPTION_CHOICE, 0, &run->clock, "auto|perf|timer",
         "auto uses the timer where perf events are denied"},
        {"counters", OPTION_TEXTS, 0, &run->counters.lists, "LIST",
         "count these events; `lockstep info` lists them"},
        {"counter-domain", OPTION_CHOICE, 0, &run->counter_domain, "user|kernel|all",
         "where they count; user by default"},
        {"sample-on", OPTION_TEXT, 0, &run->counters.sampled, "EVENT[@PERIOD]",
         "also take a stack once in PERIOD events"},
        {"heap", OPTION_FLAG, 0, &run->watches_heap, NULL, "record allocations, the peak and leaks"},
        {"heap-interval", OPTION_BYTES, 0, &run->heap_interval_bytes, "BYTES",
         "between its samples; 64K by default, 1 for all"},
        {"start-after", OPTION_SECONDS, 0, &run->manifest.start_after_ns, "SECONDS",
         "record only from then on"},
        {"duration", OPTION_SECONDS, 0, &run->manifest.duration_ns, "SECONDS",
         "record only that long; the program runs on"},
        {"start-paused", OPTION_FLAG, 0, &run->starts_paused, NULL,
         "wait for lockstep_resume or the toggle signal"},
        {"toggle-signal", OPTION_TEXT, 0, &run->toggle_signal, "SIGNAL",
         "each one pauses or resumes recording"},
        {"no-children", OPTION_FLAG, 0, &run->no_children, NULL,
         "record only the program itself, or the ranks"},
        {"no-samples", OPTION_FLAG, 0, &run->no_samples, NULL, "record waits and calls, and no CPU profile"},
        {"max-size", OPTION_BYTES, 0, &run->event_bytes, "BYTES",
         "of each process's events; 256M by default"},
        {"no-trace", OPTION_FLAG, 0, &run->no_trace, NULL, "keep samples and totals, and no events"},
        {"trace-ranks", OPTION_LIST, 0, &run->trace_ranks, "LIST", "keep events only of these ranks: 0,2-5"},
        {"timeout", OPTION_SECONDS, 0, &run->timeout_ns, "SECONDS",
         "then send SIGTERM, and 5 s later SIGKILL"},
        {"spool", OPTION_TEXT, 0, &run->spool_parent, "DIR", "record on this local disk, and copy out"},
        {"no-finalize", OPTION_FLAG, 0, &run->no_finalize, NULL, "leave that to `lockstep finalize`"},
        {"finalize-limit", OPTION_SECONDS, 0, &run->finish_limit_ns, "SECONDS",
         "the most time to spend at exit; 10 by default"},
        {"quiet", OPTION_FLAG, 'q', &run->quiet, NULL, "print no summary"},
    };
    const struct command_spec command = {options, COUNT_OF(options), true,
                                         "lockstep run [OPTION...] [--] COMMAND...", print_more_help};
    return options_parse(&command, count, arguments, first);
}

int command_run_as(const struct run_variant *variant, int count, char **arguments)
{
    struct run run = {.variant = *variant,
                      .timeout_ns = NOT_GIVEN,
                      .counter_domain = NOT_GIVEN,
                      .heap_interval_bytes = NOT_GIVEN,
                      .finish_limit_ns = DEFAULT_FINISH_LIMIT_NS,
                      .event_bytes = DEFAULT_EVENT_BYTES,
                      .manifest = {.rate_hz = NOT_GIVEN, .duration_ns = NOT_GIVEN}};
    int first;
    enum parse_result parsed = parse_options(&run, count, arguments, &first);
    if (parsed != OPTIONS_PARSED) {
        free(run.counters.lists.items);
        return parsed == OPTIONS_WRONG ? EXIT_OWN_FAILURE : 0;
    }

    struct outcome outcome = {0};
    run.command = arguments + first;
    int failure = record(&run, &outcome);
    if (variant->has_not_started)
        *variant->has_not_started = failure != 0;
    preload_release(&run.preload);
    manifest_free(&run.manifest);
    free(run.counters.lists.items);
    free(run.counter_orders);
    free(run.experiment);
    free(run.record_directory);
    free(run.shared_directory);
    return failure ? failure : end_like(&outcome);
}

int command_run(int count, char **arguments)
{
    return command_run_as(&(struct run_variant){0}, count, arguments);
}
