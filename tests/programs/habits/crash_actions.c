/* Reads back the actions of the signals of a crash, however they were set and after exec, and survives many
   faults as a garbage collector does. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

static volatile char *page;
static volatile int faults;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    CHECK(number == SIGSEGV && info->si_addr == page && info->si_code == SEGV_ACCERR);
    mprotect((void *)page, 1, PROT_WRITE);
    faults++;
}

static void on_signal(int number)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("%d blocks itself: %d, and another: %d\n", number, sigismember(&mask, number),
           sigismember(&mask, SIGUSR1));
}

static void show_actions(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        CHECK(sigaction(numbers[i], NULL, &action) == 0);
        printf("%d%d%d %x %lx\n", action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN,
               action.sa_handler == on_signal, (unsigned)action.sa_flags, action.sa_mask.__val[0]);
    }
}

int main(int count, char **arguments)
{
    show_actions();
    if (count > 1)
        return 0;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    sigaction(SIGSEGV, &action, NULL);
    CHECK(signal(SIGBUS, on_signal) == SIG_DFL && signal(SIGFPE, SIG_IGN) == SIG_DFL);
    CHECK(sysv_signal(SIGILL, on_signal) == SIG_DFL && signal(SIGABRT, SIG_DFL) == SIG_DFL);
    show_actions();
    CHECK(raise(SIGBUS) == 0 && raise(SIGFPE) == 0 && raise(SIGILL) == 0);
    show_actions();
    CHECK(signal(SIGBUS, SIG_DFL) == on_signal);

    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 5000; i++) {
        mprotect((void *)page, 1, PROT_NONE);
        *page = 1;
    }
    CHECK(faults == 5000);
    hot_work(250000);
    fflush(stdout);
    execl(arguments[0], arguments[0], "again", NULL);
    return 1;
}
