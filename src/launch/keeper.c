#include "launch/keeper.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/descriptors.h"

#define WAKE_SIGNAL SIGUSR1

static void keep(const struct keeper *keeper, struct task first_work, pid_t parent)
{
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, WAKE_SIGNAL);
    setsid();
    prctl(PR_SET_NAME, "keeper");
    prctl(PR_SET_PDEATHSIG, WAKE_SIGNAL);
    let_go_of_descriptors(-1);
    first_work.run(first_work.context);
    while (getppid() == parent && !keeper->bequest->is_handed_over)
        sigwaitinfo(&wake, NULL);
    keeper->last_work.run(keeper->last_work.context);
    fflush(stderr);
}

void keeper_start(struct keeper *keeper, struct task first_work, struct task last_work)
{
    static struct bequest unshared;
    pid_t parent = getpid();
    struct bequest *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *keeper = (struct keeper){-1, last_work, shared == MAP_FAILED ? &unshared : shared};
    if (shared != MAP_FAILED && (keeper->pid = fork()) == 0) {
        keep(keeper, first_work, parent);
        _exit(0);
    }
}

void keeper_hand_over(struct keeper *keeper, int64_t limit_ns)
{
    bool lives = keeper->pid > 0 && waitpid(keeper->pid, NULL, WNOHANG) == 0;
    keeper->bequest->is_handed_over = true;
    if (lives && kill(keeper->pid, WAKE_SIGNAL) == 0)
        await_child(keeper->pid, limit_ns);
    else
        keeper->last_work.run(keeper->last_work.context);
}
