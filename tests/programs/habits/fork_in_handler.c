/* Forks in a signal handler, and the child returns into whatever call was interrupted. */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static volatile sig_atomic_t is_child, forks, failures;

static void fork_now(int number)
{
    int status = number;
    pid_t child = fork();
    if (child == 0) {
        is_child = 1;
        return;
    }
    failures += waitpid(child, &status, 0) != child || status != 0;
    if (++forks < 100)
        ualarm(300, 0);
}

int main(void)
{
    int file = open("/dev/null", O_WRONLY);
    signal(SIGALRM, fork_now);
    ualarm(300, 0);
    while (forks < 100 && !is_child)
        CHECK(write(file, "x", 1) == 1);
    if (is_child)
        _exit(write(file, "x", 1) != 1);
    hot_work(300000);
    printf("failures: %d\n", failures);
    return 0;
}
