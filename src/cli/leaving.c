#include "cli/leaving.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "experiment/roster.h"
#include "experiment/spool.h"
#include "job/processes.h"
#include "util/clock.h"

#define POLL_NS (20 * NS_PER_MS)
/* A rank that has not enrolled may be slow to start, or may run without Lockstep. These count from this
   rank's start, so a job that lasts longer never waits. */
#define PATIENCE_FOR_LATE_RANKS_NS (3 * NS_PER_S)
#define PATIENCE_AFTER_FAILURE_NS NS_PER_S
/* Open MPI kills the other ranks as soon as one of those that it has told to end is gone. */
#define LINGERING_NS (1200 * NS_PER_MS)
#define HEAD_START_FOR_CONSOLE_NS (100 * NS_PER_MS)
#define PATIENCE_FOR_DEATH_NS (5 * NS_PER_S)
#define PATIENCE_FOR_SPOOL_NS (600 * NS_PER_S)

static void await_death(pid_t pid)
{
    struct process_facts facts;
    int64_t deadline_ns = now_ns() + PATIENCE_FOR_DEATH_NS;
    while (process_look_up((uint64_t)pid, &facts) && !facts.has_ended && now_ns() < deadline_ns)
        sleep_ns(NS_PER_MS);
}

static struct rank_ending describe_ending(const struct run *run, struct outcome outcome)
{
    const struct manifest *own = &run->manifest;
    bool run_killed = outcome.end_ns == 0;
    if (run_killed) {
        outcome.end_ns = now_ns();
        outcome.status = W_EXITCODE(0, SIGKILL);
        await_death(outcome.pid);
    }
    int64_t job_start_ns = own->start_ns - later(0, own->start_realtime_ns - run->job_start_realtime_ns);
    return (struct rank_ending){
        .host = own->host,
        .program = run->command[0],
        .rank = run->origin.job.rank,
        .obstacle = own->obstacle,
        .pid = outcome.pid,
        .end_ns = outcome.end_ns - job_start_ns,
        .cpu_ns = outcome.cpu_ns,
        .exit_code = WIFEXITED(outcome.status) ? WEXITSTATUS(outcome.status) : 0,
        .signal = WIFSIGNALED(outcome.status) ? WTERMSIG(outcome.status) : 0,
        .timed_out = outcome.timed_out,
        .interrupted_ns = outcome.interrupted_ns ? outcome.interrupted_ns - job_start_ns : 0,
        .run_killed = run_killed,
    };
}

static bool has_failed(const struct rank_ending *ending)
{
    return ending->signal || ending->exit_code;
}

/* A rank that failed by itself explains more than those that the launcher then ended. */
static bool explains_more(const struct rank_ending *a, const struct rank_ending *b)
{
    int order =
        ORDER(2 * a->run_killed + (a->interrupted_ns > 0), 2 * b->run_killed + (b->interrupted_ns > 0));
    return order ? order < 0 : a->end_ns < b->end_ns;
}

static void add_up_ranks(struct manifest *job)
{
    const struct rank_ending *culprit = NULL;
    job->wall_ns = 1;
    job->cpu_ns = job->timed_out = job->interrupted_ns = 0;
    ARRAY_EACH (rank, job->ranks) {
        job->wall_ns = later(job->wall_ns, rank->end_ns);
        job->cpu_ns += rank->cpu_ns;
        job->timed_out |= rank->timed_out;
        if (rank->interrupted_ns && (!job->interrupted_ns || rank->interrupted_ns < job->interrupted_ns))
            job->interrupted_ns = rank->interrupted_ns;
        if (has_failed(rank) && (!culprit || explains_more(rank, culprit)))
            culprit = rank;
    }
    job->exit_code = culprit ? culprit->exit_code : 0;
    job->signal = culprit ? culprit->signal : 0;
}

static void close_job(const struct leaving *leaving, int64_t enrolled)
{
    struct run run = *leaving->run;
    struct manifest stored;
    struct error ignored;
    struct manifest *job =
        manifest_read(run.experiment, &stored, &ignored) == MANIFEST_READ ? &stored : &leaving->run->manifest;
    roster_read(run.experiment, job);
    add_up_ranks(job);
    /* The old one stays open, since Hydra waits for its end. */
    if (leaving->console >= 0 && (job->signal || job->exit_code || job->interrupted_ns) &&
        dup(STDERR_FILENO) >= 0)
        dup2(leaving->console, STDERR_FILENO);
    bool is_late = !roster_claim_summary(run.experiment);
    if (is_late && !run.quiet && enrolled >= run.origin.job.size)
        complain("some ranks started after the summary; `lockstep report` now shows all %" PRId64 " in %s",
                 enrolled, run.experiment);
    run.quiet |= is_late;
    recording_end(&run, job);
    recording_finish(&run, job);
    roster_end_closing(run.experiment, enrolled);
    manifest_free(&stored);
}

static void close_job_if_last(const struct leaving *leaving, const struct rank_ending *own)
{
    const struct run *run = leaving->run;
    bool is_told_to_end = own->interrupted_ns || own->run_killed;
    int64_t late_ns =
        run->manifest.start_ns + (has_failed(own) ? PATIENCE_AFTER_FAILURE_NS : PATIENCE_FOR_LATE_RANKS_NS);
    int64_t linger_ns = is_told_to_end && run->origin.kills_in_stages ? now_ns() + LINGERING_NS : 0;
    int64_t give_up_ns = now_ns() + run->finish_limit_ns;
    if (linger_ns && leaving->console < 0)
        sleep_ns(HEAD_START_FOR_CONSOLE_NS);
    for (;; sleep_ns(POLL_NS)) {
        struct census census = roster_count(run->experiment);
        bool is_due = census.ended >= census.enrolled && !census.is_claimed;
        bool expects_more =
            census.enrolled != run->origin.job.size && !census.has_closer && now_ns() < late_ns;
        bool awaits_closer = census.is_closing && now_ns() < give_up_ns;
        if (is_due && (expects_more || awaits_closer))
            continue;
        if (is_due && roster_claim_closing(run->experiment, census.enrolled)) {
            close_job(leaving, census.enrolled);
            return;
        }
        if (census.is_closed || now_ns() >= linger_ns)
            return;
    }
}

static void settle_in(void *context)
{
    struct leaving *leaving = context;
    roster_hold(leaving->run->experiment);
    leaving->console = origin_open_console(&leaving->run->origin);
}

static void sign_off(void *context)
{
    const struct leaving *leaving = context;
    const struct run *run = leaving->run;
    struct rank_ending ending = describe_ending(run, leaving->keeper.bequest->outcome);
    struct error error;
    if (run->manifest.spool && !spool_collect(run->manifest.spool, run->experiment, &error))
        complain("%s; `lockstep finalize` can try again there", error.message);
    roster_sign_off(run->experiment, &ending);
    close_job_if_last(leaving, &ending);
}

struct outcome *leaving_prepare(struct leaving *leaving, struct run *run)
{
    *leaving = (struct leaving){run, .console = -1};
    keeper_start(&leaving->keeper, (struct task){settle_in, leaving}, (struct task){sign_off, leaving});
    return &leaving->keeper.bequest->outcome;
}

void leave_job(struct leaving *leaving)
{
    const struct run *run = leaving->run;
    int64_t limit_ns = PATIENCE_FOR_LATE_RANKS_NS + LINGERING_NS + 2 * run->finish_limit_ns;
    keeper_hand_over(&leaving->keeper, limit_ns + (run->manifest.spool ? PATIENCE_FOR_SPOOL_NS : 0));
}
