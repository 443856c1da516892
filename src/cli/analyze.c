/* The replay follows the whole run through time, so the first analyst has it. The others share the processes
   among them, and find the waits. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analysis/causes.h"
#include "analysis/mpi_waits.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "experiment/directory.h"
#include "format/hash.h"
#include "job/identity.h"
#include "replay/building.h"
#include "replay/critical_path.h"
#include "sharing/ranks.h"
#include "sharing/threads.h"
#include "util/files.h"
#include "util/progress.h"
#include "verdict/efficiency.h"
#include "views/render.h"
#include "views/verdict.h"

#define MOST_JOBS 1024

struct analysis {
    char **operands;
    int count;
    int64_t jobs;
    bool is_quiet;
    struct symbol_options symbols;
    struct profile profile;
    char *folder; /* of the results */
};

static void print_more_help(void)
{
    puts("Finds the waits, the critical path and the findings, and keeps them in the\n"
         "experiment, so that reports of a large one are immediate. Under an MPI launcher\n"
         "its ranks share the work. Without an EXPERIMENT it takes the newest one here.\n\n"
         "Examples:\n"
         "  lockstep analyze app.1.lockstep\n"
         "  mpirun -np 4 lockstep analyze app.1.lockstep");
}

/* What is too large to replay is told by the views that need it. */
static void follow_course(const struct profile *profile)
{
    struct course course;
    struct error ignored;
    if (course_build(&course, profile, &ignored)) {
        struct findings findings = find_findings(&course);
        struct critical_path path = find_critical_path(&course);
        measure_efficiency(profile, course_has_everything(&course) ? &course : NULL);
        critical_path_free(&path);
        findings_free(&findings);
    }
    course_free(&course);
}

static void find_waits(struct analyst *analyst, void *context)
{
    const struct profile *profile = context;
    AUTO_FREE struct user_place *places = find_user_places(profile);
    struct cause_request request = {profile, places, .analyst = analyst};
    struct found_causes of_threads = find_causes(request);
    struct found_causes of_ranks = find_mpi_waits(request);
    found_causes_free(&of_threads);
    found_causes_free(&of_ranks);
}

static void work_in_thread(struct analyst *analyst, void *context)
{
    struct analysis *analysis = context;
    if (analyst->index == 0)
        follow_course(&analysis->profile);
    if (analyst->index + 1 == analyst->count)
        share_among_threads(
            (unsigned)later(1, earlier(analysis->jobs - 1, (int64_t)analysis->profile.trace.images.count)),
            find_waits, &analysis->profile);
}

static bool open_experiment(struct analysis *analysis, struct error *error)
{
    struct profile *profile = &analysis->profile;
    if (!inputs_load(analysis->operands, analysis->count, &FILTER_ALL, &analysis->symbols, profile, error))
        return false;
    const char *name = profile->experiments.items[0];
    if (profile->provenance.format)
        return FAIL(error, "%s is %s, and only an experiment can keep results; use `lockstep report`", name,
                    profile->provenance.format);
    if (!profile->whole_experiment)
        return FAIL(error, "%s is still being recorded; wait for its end, or use `lockstep report`", name);
    analysis->folder = format_text("%s/" DERIVED_FOLDER "/", name);
    profile->must_keep_results = true;
    return ((mkdir(analysis->folder, 0777) == 0 || errno == EEXIST) && access(analysis->folder, W_OK) == 0) ||
           FAIL(error, "cannot keep results in %s: %s; `lockstep report` needs none", analysis->folder,
                strerror(errno));
}

static bool print_summary(struct analysis *analysis, struct error *error)
{
    analysis->profile.must_keep_results = false;
    progress_clear();
    if (analysis->is_quiet)
        return true;
    if (!view_print(&summary_view, &analysis->profile, &analysis->symbols, &(struct output_options){0},
                    stdout, error))
        return false;
    struct terminal terminal = terminal_of(stdout);
    AUTO_FREE char *text = format_text("The results are kept in %s", analysis->folder);
    terminal_print(&terminal, STYLE_DIM, text);
    return true;
}

static bool analyze_in_threads(struct analysis *analysis, struct error *error)
{
    progress_enable();
    if (!open_experiment(analysis, error))
        return false;
    share_among_threads(analysis->jobs > 1 ? 2 : 1, work_in_thread, analysis);
    return print_summary(analysis, error);
}

/* Results name threads, sites and functions by their positions. */
static bool all_read_the_same(struct mpi_group world, const struct profile *profile)
{
    const size_t counts[] = {profile->trace.strands.count, profile->trace.sites.count, profile->nodes.count,
                             profile->functions.count};
    int own = (int)(hash_bytes(0, counts, sizeof counts) % INT32_MAX);
    int largest = mpi_largest(world, own);
    return largest == -mpi_largest(world, -own);
}

/* Only one rank tells of a failure. The others get an empty message. */
static bool open_in_all_ranks(struct analysis *analysis, struct mpi_group world, struct error *error)
{
    bool is_open = open_experiment(analysis, error);
    int first_to_fail = world.size - mpi_largest(world, is_open ? 0 : world.size - world.rank);
    if (first_to_fail == world.size && !all_read_the_same(world, &analysis->profile)) {
        first_to_fail = 0;
        error_set(error, "the ranks do not all read the same in %s; run `lockstep finalize` on it first",
                  analysis->profile.experiments.items[0]);
    }
    if (first_to_fail != world.rank)
        *error->message = '\0';
    return first_to_fail == world.size;
}

static bool analyze_in_ranks(struct analysis *analysis, const struct job_identity *job, struct error *error)
{
    struct mpi_group world;
    if (!mpi_start(&world, error))
        return false;
    bool is_open =
        (job->size < 0 || job->size == world.size ||
         FAIL(error,
              "the MPI library is not that of the launcher; name the right one in " ENV_MPI_LIBRARY)) &&
        open_in_all_ranks(analysis, world, error);
    if (is_open) {
        if (world.rank == 0)
            directory_remove_files(analysis->folder, EXCHANGE_SUFFIX);
        AUTO_FREE char *prefix = format_text("%s%d", analysis->folder, mpi_largest(world, getpid()));
        struct mpi_group part = mpi_split(world, world.rank > 0);
        if (world.rank == 0)
            follow_course(&analysis->profile);
        if (world.rank > 0 || world.size == 1)
            share_among_ranks(part, prefix, find_waits, &analysis->profile);
        mpi_largest(world, 0);
    }
    bool is_done = is_open && (world.rank > 0 || print_summary(analysis, error));
    /* A launcher may end all ranks when the first one fails. */
    if (!is_done && *error->message)
        complain("%s", error->message);
    *error->message = '\0';
    fflush(stdout);
    mpi_finish();
    return is_done;
}

int command_analyze(int count, char **arguments)
{
    struct analysis analysis = {0};
    const struct option_spec options[] = {
        {"jobs", OPTION_COUNT, 'j', &analysis.jobs, "N", "threads; by default one for each core"},
        {"quiet", OPTION_FLAG, 'q', &analysis.is_quiet, NULL, "print no summary"},
        SYMBOL_OPTIONS(analysis.symbols),
    };
    const struct command_spec command = {options, COUNT_OF(options), false,
                                         "lockstep analyze [OPTION...] [EXPERIMENT]", print_more_help};
    int first;
    enum parse_result parsed = options_parse(&command, count, arguments, &first);
    if (parsed != OPTIONS_PARSED)
        return parsed == OPTIONS_WRONG ? EXIT_ERROR : 0;
    analysis.operands = arguments + first;
    analysis.count = count - first;
    struct job_identity job;
    struct error error;
    bool has_ranks = job_identify(environ, &job) && job.size != 1;
    bool has_jobs = analysis.jobs > 0;
    analysis.jobs = earlier(has_jobs ? analysis.jobs : count_own_cores(), MOST_JOBS);
    bool is_done =
        analysis.count > 1
            ? FAIL(&error, "analyze takes one experiment, and %s is a second; run it once for each",
                   analysis.operands[1])
        : has_ranks && has_jobs
            ? FAIL(&error, "--jobs does not apply under a launcher, where each rank has one thread")
        : has_ranks ? analyze_in_ranks(&analysis, &job, &error)
                    : analyze_in_threads(&analysis, &error);
    if (!is_done && *error.message)
        complain("%s", error.message);
    profile_free(&analysis.profile);
    free(analysis.folder);
    return is_done ? 0 : EXIT_ERROR;
}
