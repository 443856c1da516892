#include "launch/supervisor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "launch/family.h"
#include "launch/toggle.h"
#include "launch/witness.h"
#include "util/clock.h"

#define GRACE_AFTER_TIMEOUT_NS (5 * NS_PER_S)
#define SHORTEST_PAUSE_NS (2 * NS_PER_S)
#define PAUSE_TO_WORK_RATIO 20
#define NEVER INT64_MAX

static sigset_t inherited_mask;
static struct sigaction inherited_child_action;

struct watch {
    const struct supervision *supervision;
    struct outcome *outcome;
    struct witness witness;
    struct family family; /* as it was when the program was told to end */
    bool family_was_told;
    int64_t deadline_ns;
    int stop_signal; /* one from job control that has yet to stop the program */
    bool program_stopped;
    pid_t worker;
    int64_t worker_time_ns; /* when it started or, without one, when the next will */
};

void supervisor_init(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_child_action);
}

static int wait_for_signal(int64_t deadline_ns, siginfo_t *info)
{
    sigset_t all;
    sigfillset(&all);
    int64_t left_ns = deadline_ns > now_ns() ? deadline_ns - now_ns() : 0;
    return sigtimedwait(
        &all, info, deadline_ns == NEVER ? NULL : &(struct timespec){left_ns / NS_PER_S, left_ns % NS_PER_S});
}

static void take_default_action(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

static pid_t start_task(struct task task)
{
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        task.run(task.context);
        fflush(stderr);
        _exit(0);
    }
    return pid;
}

static void kill_and_reap(pid_t pid)
{
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        waitpid(pid, NULL, 0);
}

static void note_interruption(struct outcome *outcome)
{
    if (!outcome->interrupted_ns)
        outcome->interrupted_ns = now_ns();
}

static void pass_on(struct watch *watch, const siginfo_t *info)
{
    pid_t program = watch->outcome->pid;
    int number = info->si_signo;
    /* A failed write of our own raises SIGXFSZ or SIGPIPE as if we had sent it. */
    bool from_inside = info->si_code <= 0 && (info->si_pid == program || info->si_pid == getpid());
    if (number == watch->supervision->toggle_signal) {
        toggle_pass_on(program, number, witness_saw(&watch->witness, number));
        return;
    }
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
        watch->stop_signal = number == SIGCONT ? 0 : number;
    bool ends = signal_asks_for_end(number) && !from_inside;
    if (ends) {
        note_interruption(watch->outcome);
        family_add(&watch->family, program);
    }
    bool to_group = witness_saw(&watch->witness, number);
    watch->family_was_told |= ends && to_group;
    if (from_inside || (to_group && getpgid(program) == getpgrp()))
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(program, number, info->si_value);
    else
        kill(program, number);
}

static bool program_has_ended(struct watch *watch)
{
    struct outcome *outcome = watch->outcome;
    struct rusage usage;
    while (wait4(outcome->pid, &outcome->status, WNOHANG | WUNTRACED | WCONTINUED, &usage) == outcome->pid) {
        watch->program_stopped = WIFSTOPPED(outcome->status);
        if (watch->program_stopped && !watch->stop_signal && tcgetpgrp(STDERR_FILENO) == getpgrp())
            watch->stop_signal =
                SIGTSTP; /* it stopped itself, and the user needs a prompt to resume it from */
        if (WIFEXITED(outcome->status) || WIFSIGNALED(outcome->status)) {
            outcome->end_ns = now_ns();
            outcome->cpu_ns = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
                              (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
            return true;
        }
    }
    /* The shell sees only this process, and must see the job stop. */
    if (watch->program_stopped && watch->stop_signal) {
        take_default_action(watch->stop_signal);
        watch->stop_signal = 0;
        watch->program_stopped = false;
    }
    return false;
}

static void enforce_timeout(struct watch *watch)
{
    if (now_ns() < watch->deadline_ns)
        return;
    note_interruption(watch->outcome);
    family_add(&watch->family, watch->outcome->pid); /* a job script does not pass signals on */
    family_signal(&watch->family, watch->outcome->timed_out ? SIGKILL : SIGTERM);
    watch->deadline_ns = watch->outcome->timed_out ? NEVER : now_ns() + GRACE_AFTER_TIMEOUT_NS;
    watch->outcome->timed_out = true;
}

/* Returns when it next needs to be called. */
static int64_t tend_worker(struct watch *watch)
{
    if (!watch->supervision->periodic.run)
        return NEVER;
    if (watch->worker > 0 && waitpid(watch->worker, NULL, WNOHANG) != 0) {
        int64_t pause_ns = PAUSE_TO_WORK_RATIO * (now_ns() - watch->worker_time_ns);
        watch->worker = 0;
        watch->worker_time_ns = now_ns() + (pause_ns > SHORTEST_PAUSE_NS ? pause_ns : SHORTEST_PAUSE_NS);
    }
    if (watch->worker <= 0 && now_ns() >= watch->worker_time_ns) {
        watch->worker = start_task(watch->supervision->periodic);
        watch->worker_time_ns = now_ns() + (watch->worker < 0 ? SHORTEST_PAUSE_NS : 0);
    }
    return watch->worker > 0 ? NEVER : watch->worker_time_ns;
}

/* A signal to the whole group can end the program before this process has looked at it. */
static void note_pending_interruption(struct outcome *outcome)
{
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < NSIG && !outcome->interrupted_ns; number++)
        if (signal_asks_for_end(number) && sigismember(&pending, number))
            outcome->interrupted_ns = outcome->end_ns;
}

/* A job script that is told to end leaves its launcher behind. A second signal would make that abandon its
   ranks. */
static void clear_up_family(struct watch *watch)
{
    if (watch->outcome->timed_out) {
        family_await(&watch->family, watch->deadline_ns == NEVER ? 0 : watch->deadline_ns);
        family_signal(&watch->family, SIGKILL);
    } else if (!watch->family_was_told && WIFSIGNALED(watch->outcome->status)) {
        family_signal_launchers(&watch->family, SIGTERM);
    }
    family_free(&watch->family);
}

static void watch_program(const struct supervision *supervision, struct outcome *outcome)
{
    struct watch watch = {supervision, outcome,
                          .deadline_ns = supervision->timeout_ns ? now_ns() + supervision->timeout_ns : NEVER,
                          .worker_time_ns = now_ns() + SHORTEST_PAUSE_NS / 2};
    witness_start(&watch.witness, supervision->command);
    while (!program_has_ended(&watch)) {
        siginfo_t info;
        enforce_timeout(&watch);
        int64_t wake_ns = tend_worker(&watch);
        int number = wait_for_signal(wake_ns < watch.deadline_ns ? wake_ns : watch.deadline_ns, &info);
        if (number > 0 && (number != SIGCHLD || info.si_code <= 0))
            pass_on(&watch, &info);
    }
    witness_stop(&watch.witness);
    kill_and_reap(watch.worker);
    note_pending_interruption(outcome);
    clear_up_family(&watch);
}

bool supervise(const struct supervision *supervision, struct outcome *outcome, struct error *error)
{
    /* Memory and not a pipe, as there may be no descriptor to spare. */
    int *exec_error =
        mmap(NULL, sizeof *exec_error, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid();
    pid_t pid = exec_error == MAP_FAILED ? -1 : fork();
    if (pid < 0)
        return FAIL(error, "cannot start %s: %s", supervision->command[0], strerror(errno));
    if (pid == 0) {
        /* A launcher's SIGKILL is meant for the program. */
        if (supervision->is_rank && (prctl(PR_SET_PDEATHSIG, SIGKILL), getppid() != parent))
            _exit(EXIT_FAILURE);
        supervision->prepare.run(supervision->prepare.context);
        sigaction(SIGCHLD, &inherited_child_action, NULL);
        /* So it kills no process before the runtime has started there, nor one that has none. */
        if (supervision->toggle_signal)
            signal(supervision->toggle_signal, SIG_IGN);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        execvp(supervision->command[0], supervision->command);
        *exec_error = errno;
        _exit(EXIT_FAILURE);
    }
    *outcome = (struct outcome){.pid = pid};
    /* When this closes, Hydra kills every rank, and it could not be told how the program ended. */
    const char *connection = supervision->is_rank ? getenv("PMI_FD") : NULL;
    let_go_of_descriptors(connection ? (int)strtol(connection, NULL, 10) : -1);
    watch_program(supervision, outcome);
    outcome->exec_error = *exec_error;
    munmap(exec_error, sizeof *exec_error);
    return true;
}

/* They were meant for the program. */
static void drop_pending_signals(void)
{
    siginfo_t info;
    while (wait_for_signal(0, &info) > 0)
        continue;
}

void await_child(pid_t pid, int64_t limit_ns)
{
    siginfo_t info;
    drop_pending_signals();
    for (int64_t deadline_ns = now_ns() + limit_ns;
         waitpid(pid, NULL, WNOHANG) == 0 && now_ns() < deadline_ns;) {
        int number = wait_for_signal(deadline_ns, &info);
        if (number == SIGINT || number == SIGQUIT)
            kill(pid, number);
    }
}

bool run_within(struct task task, int64_t limit_ns)
{
    siginfo_t info;
    drop_pending_signals();
    int64_t deadline_ns = now_ns() + limit_ns;
    pid_t pid = start_task(task);
    int status = -1;
    while (pid > 0 && waitpid(pid, &status, WNOHANG) == 0) {
        int number = wait_for_signal(deadline_ns, &info);
        if (now_ns() >= deadline_ns || number == SIGINT || number == SIGQUIT) {
            kill(pid, SIGKILL); /* not awaited: it may hang on a file server */
            return false;
        }
    }
    return status == 0;
}

int end_like(const struct outcome *outcome)
{
    if (WIFEXITED(outcome->status))
        return WEXITSTATUS(outcome->status);
    prctl(PR_SET_DUMPABLE, 0); /* a core of ours would replace the program's */
    take_default_action(WTERMSIG(outcome->status));
    return 128 + WTERMSIG(outcome->status);
}
