#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/finishing.h"
#include "cli/options.h"
#include "elf/program.h"
#include "experiment/directory.h"
#include "experiment/spool.h"
#include "launch/preload.h"
#include "launch/supervisor.h"
#include "model/caveats.h"
#include "util/clock.h"
#include "util/progress.h"
#include "util/text.h"

#define DEFAULT_RATE_HZ 500
#define DEFAULT_FINISH_LIMIT_NS (10 * NS_PER_S)
#define PATIENCE_FOR_STRAGGLERS_NS (250 * NS_PER_MS)
#define DEFAULT_EVENT_BYTES ((int64_t)256 << 20)
#define FEWEST_EVENT_BYTES ((int64_t)256 << 10)
#define NOT_GIVEN (-1)

enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };
enum { SAMPLE_CLOCK_AUTO, SAMPLE_CLOCK_PERF, SAMPLE_CLOCK_TIMER };

struct run {
    const char *output;
    const char *spool_parent;
    int clock;
    bool quiet;
    bool force;
    bool no_finalize;
    bool no_trace;
    int64_t event_bytes;
    int64_t timeout_ns;
    int64_t finish_limit_ns;
    char **command;

    char *experiment;
    bool output_existed;
    bool warms_perf_up;
    char *record_directory;
    struct preload preload;
    struct manifest manifest;
};

static void print_more_help(void)
{
    puts("The command keeps its input, output and terminal, and Lockstep ends as it did.\n"
         "Lockstep exits 125 for a failure of its own, 126 if the command cannot be run,\n"
         "and 127 if it is not found.\n\n"
         "Examples:\n"
         "  lockstep run ./app input.dat\n"
         "  lockstep run -o before.lockstep --rate 2000 ./short-test\n"
         "  lockstep run --start-after 60 --duration 30 ./long-job.sh\n"
         "  lockstep run --spool /tmp -o $SCRATCH/job.lockstep ./app");
}

static bool check_options(struct run *run, struct error *error)
{
    struct manifest *manifest = &run->manifest;
    if (!run->command[0])
        return FAIL(error, "no command to run; try `lockstep run ./app`");
    if (manifest->rate_hz < 1 || manifest->rate_hz > MAX_RATE_HZ)
        return FAIL(error, "--rate takes 1 to %d samples a second, not %lld", MAX_RATE_HZ,
                    (long long)manifest->rate_hz);
    if (manifest->duration_ns == 0 || run->timeout_ns == 0)
        return FAIL(error, "--%s must be more than 0 seconds", run->timeout_ns == 0 ? "timeout" : "duration");
    if (run->event_bytes < FEWEST_EVENT_BYTES)
        return FAIL(error, "--max-size must be at least 256K; --no-trace keeps no events at all");
    manifest->duration_ns = manifest->duration_ns == NOT_GIVEN ? 0 : manifest->duration_ns;
    run->timeout_ns = run->timeout_ns == NOT_GIVEN ? 0 : run->timeout_ns;
    return true;
}

static bool choose_clock(struct run *run, struct error *error)
{
    /* A user who asks for perf or for a high rate wants it from the first instant. */
    run->warms_perf_up =
        run->clock == SAMPLE_CLOCK_AUTO && run->manifest.rate_hz <= DEFAULT_RATE_HZ && perf_seems_allowed();
    int denial = run->clock == SAMPLE_CLOCK_TIMER || run->warms_perf_up ? 0 : perf_denial();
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

static bool create_directories(struct run *run, struct error *error)
{
    struct manifest *manifest = &run->manifest;
    if (run->spool_parent && !(manifest->spool = spool_create(run->spool_parent, error)))
        return false;
    run->output_existed = run->output && access(run->output, F_OK) == 0;
    if (!run->output)
        run->experiment = experiment_create_numbered(run->command[0], error);
    else if (experiment_create(run->output, run->force, error))
        run->experiment = copy_text(run->output);
    if (!run->experiment || (manifest->spool && !spool_link(manifest->spool, run->experiment, error)))
        return false;
    AUTO_FREE char *folder = format_text("%s/" PROCESSES_FOLDER, run->experiment);
    run->record_directory = realpath(manifest->spool ? manifest->spool : folder, NULL);
    if (!run->record_directory || strlen(run->record_directory) > PATH_MAX - NAME_MAX)
        return FAIL(error,
                    "%s: its whole path is too long or cannot be searched; choose another place with -o",
                    run->experiment);
    if (!directory_supports_mapping(run->record_directory))
        return FAIL(error, "%s: this file system cannot map files; give --spool a local directory",
                    run->record_directory);
    return true;
}

static void discard_directories(const struct run *run)
{
    if (run->experiment)
        experiment_empty(run->experiment);
    if (run->experiment && !run->output_existed)
        rmdir(run->experiment);
    if (run->manifest.spool)
        rmdir(run->manifest.spool);
}

/* On a full disk the program still runs, and the report says what is missing. */
static void write_manifest(const struct run *run)
{
    struct error error;
    if (!manifest_write(run->experiment, &run->manifest, &error) && manifest_has_end(&run->manifest) &&
        !run->quiet)
        complain("%s; the run took %.3f s, and %.3f s of CPU time", error.message,
                 seconds(run->manifest.wall_ns), seconds(run->manifest.cpu_ns));
}

static void begin_manifest(struct run *run)
{
    struct manifest *manifest = &run->manifest;
    struct utsname names = {0};
    uname(&names);
    for (char **word = run->command; *word; word++)
        ARRAY_PUSH(manifest->command, copy_text(*word));
    manifest->host = copy_text(names.nodename);

    manifest->start_realtime_ns = clock_ns(CLOCK_REALTIME);
    manifest->start_ns = now_ns();
    write_manifest(run);
}

static void end_manifest(struct run *run, const struct outcome *outcome)
{
    struct manifest *manifest = &run->manifest;
    text_array files = {0};
    experiment_list_process_files(run->experiment, manifest->spool, &files);
    manifest->process_files = (int64_t)files.count;
    text_array_free(&files);
    manifest->pid = outcome->pid;
    manifest->wall_ns = outcome->end_ns - manifest->start_ns;
    manifest->cpu_ns = outcome->cpu_ns;
    manifest->exit_code = WIFEXITED(outcome->status) ? WEXITSTATUS(outcome->status) : 0;
    manifest->signal = WIFSIGNALED(outcome->status) ? WTERMSIG(outcome->status) : 0;
    manifest->timed_out = outcome->timed_out;
    write_manifest(run);
}

static void export_settings(void *context)
{
    const struct run *run = context;
    const struct manifest *manifest = &run->manifest;
    uint64_t open_ns = (uint64_t)(manifest->start_ns + manifest->start_after_ns);
    struct settings settings = {
        .rate_hz = (uint64_t)manifest->rate_hz,
        .use_perf = run->clock != SAMPLE_CLOCK_TIMER,
        .signal_kernel_ticks = kernel_defers_timer_signals(),
        .perf_from_ns = run->warms_perf_up ? (uint64_t)(manifest->start_ns + PERF_WARM_UP_NS) : 0,
        .window_open_ns = manifest->start_after_ns ? open_ns : 0,
        .window_close_ns = manifest->duration_ns ? open_ns + (uint64_t)manifest->duration_ns : UINT64_MAX,
        .event_bytes = run->no_trace ? 0 : (uint64_t)run->event_bytes,
    };
    if (!obstacle_forbids_preload(manifest->obstacle))
        preload_export(&run->preload, run->record_directory, &settings);
}

static void warm_perf_up(void *unused)
{
    (void)unused;
    perf_denial();
}

/* A failure here comes up again at the end, and is reported then. */
static void copy_spool(void *context)
{
    const struct run *run = context;
    struct error ignored;
    spool_copy(run->manifest.spool, run->experiment, &ignored);
}

/* Helpers such as an MPI library's daemon end a moment after the program does. */
static void await_stragglers(const struct run *run)
{
    int64_t deadline_ns = now_ns() + PATIENCE_FOR_STRAGGLERS_NS;
    while (run->manifest.process_files > 1 && experiment_is_being_recorded(run->experiment) &&
           now_ns() < deadline_ns)
        nanosleep(&(struct timespec){.tv_nsec = 10 * NS_PER_MS}, NULL);
}

static void finish(void *context)
{
    const struct run *run = context;
    struct finishing finishing = {run->experiment, .finalize = !run->no_finalize,
                                  .print_summary = !run->quiet};
    struct error error;
    await_stragglers(run);
    if (!run->quiet)
        progress_enable();
    if (!finish_experiment(&finishing, &error))
        complain("%s; what was recorded is kept, and `lockstep finalize` can try again", error.message);
}

static void finish_in_time(struct run *run)
{
    const struct manifest *manifest = &run->manifest;
    if (run->quiet && manifest->obstacle != OBSTACLE_NONE && manifest->process_files == 0)
        complain("%s has no profile: %s", run->command[0], obstacle_explanation(manifest->obstacle));
    if ((run->quiet && run->no_finalize && !manifest->spool) ||
        run_within((struct task){finish, run}, run->finish_limit_ns))
        return;
    AUTO_FREE char *word = text_shell_word(run->experiment);
    complain("the recording is safe but not finalized; before the next rebuild, run `lockstep finalize %s`%s",
             word, manifest->spool ? " on this host, which has its spool" : "");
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

/* Returns 0 if the program ran. */
static int record(struct run *run, struct outcome *outcome)
{
    struct error error;
    char program[PATH_MAX];
    const char *name = run->command[0];
    if (!check_options(run, &error)) {
        complain("%s", error.message);
        return EXIT_OWN_FAILURE;
    }
    /* A mistyped command must not cost the experiment that --force would replace. */
    if (!program_search(name, getenv("PATH"), program, sizeof program)) {
        execvp(name, run->command);
        return fail_to_execute(name, errno, false);
    }
    run->manifest.obstacle = program_obstacle(AT_FDCWD, program);
    if (run->manifest.obstacle == OBSTACLE_NO_INTERPRETER)
        return fail_to_execute(name, ENOENT, true);
    supervisor_init();
    bool ran =
        choose_clock(run, &error) && preload_find(&run->preload, &error) && create_directories(run, &error);
    if (ran) {
        struct supervision supervision = {
            .command = run->command,
            .prepare = {export_settings, run},
            .warm_up = {run->warms_perf_up ? warm_perf_up : NULL, NULL},
            .periodic = {run->manifest.spool ? copy_spool : NULL, run},
            .timeout_ns = run->timeout_ns,
        };
        begin_manifest(run);
        ran = supervise(&supervision, outcome, &error);
    }
    if (ran && !outcome->exec_error)
        return 0;
    discard_directories(run);
    if (ran)
        return fail_to_execute(name, outcome->exec_error, true);
    complain("%s", error.message);
    return EXIT_OWN_FAILURE;
}

int command_run(int count, char **arguments)
{
    struct run run = {.timeout_ns = NOT_GIVEN,
                      .finish_limit_ns = DEFAULT_FINISH_LIMIT_NS,
                      .event_bytes = DEFAULT_EVENT_BYTES,
                      .manifest = {.rate_hz = DEFAULT_RATE_HZ, .duration_ns = NOT_GIVEN}};
    const struct option_spec options[] = {
        {"output", OPTION_TEXT, 'o', &run.output, "DIR", "the experiment; PROGRAM.N.lockstep by default"},
        {"force", OPTION_FLAG, 0, &run.force, NULL, "replace that experiment if it exists"},
        {"rate", OPTION_COUNT, 0, &run.manifest.rate_hz, "HZ",
         "samples a CPU second in each thread; 500 by default"},
        {"clock", OPTION_CHOICE, 0, &run.clock, "auto|perf|timer",
         "auto uses the timer where perf events are denied"},
        {"start-after", OPTION_SECONDS, 0, &run.manifest.start_after_ns, "SECONDS",
         "record only from then on"},
        {"duration", OPTION_SECONDS, 0, &run.manifest.duration_ns, "SECONDS",
         "record only that long; the program runs on"},
        {"max-size", OPTION_BYTES, 0, &run.event_bytes, "BYTES", "of each process's events; 256M by default"},
        {"no-trace", OPTION_FLAG, 0, &run.no_trace, NULL, "keep samples and totals, and no events"},
        {"timeout", OPTION_SECONDS, 0, &run.timeout_ns, "SECONDS",
         "then send SIGTERM, and 5 s later SIGKILL"},
        {"spool", OPTION_TEXT, 0, &run.spool_parent, "DIR", "record on this local disk, and copy out"},
        {"no-finalize", OPTION_FLAG, 0, &run.no_finalize, NULL, "leave that to `lockstep finalize`"},
        {"finalize-limit", OPTION_SECONDS, 0, &run.finish_limit_ns, "SECONDS",
         "the most time to spend at exit; 10 by default"},
        {"quiet", OPTION_FLAG, 'q', &run.quiet, NULL, "print no summary"},
    };
    const struct command_spec command = {options, COUNT_OF(options), true,
                                         "lockstep run [OPTION...] [--] COMMAND...", print_more_help};
    int first;
    enum parse_result parsed = options_parse(&command, count, arguments, &first);
    if (parsed != OPTIONS_PARSED)
        return parsed == OPTIONS_WRONG ? EXIT_OWN_FAILURE : 0;

    struct outcome outcome = {0};
    run.command = arguments + first;
    int failure = record(&run, &outcome);
    if (!failure) {
        end_manifest(&run, &outcome);
        finish_in_time(&run);
    }
    preload_release(&run.preload);
    manifest_free(&run.manifest);
    free(run.experiment);
    free(run.record_directory);
    return failure ? failure : end_like(&outcome);
}
