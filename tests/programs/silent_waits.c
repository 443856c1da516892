/* Looks, from a handler that interrupts each wait, whether the sampled event could have signalled there. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "work.h"

static int event = -1;
static volatile sig_atomic_t was_silent;
static volatile sig_atomic_t jumps;
static sigjmp_buf target;

/* The clock's event gives only its count, and the sampled one its times too. */
static void find_event(void)
{
    DIR *folder = opendir("/proc/self/fd");
    uint64_t words[3];
    CHECK(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (ioctl(descriptor, PERF_EVENT_IOC_ID, words) == 0 &&
            read(descriptor, words, sizeof words) == sizeof words)
            event = descriptor;
    }
    closedir(folder);
}

static int can_signal(void)
{
    return fcntl(event, F_GETFL) & O_ASYNC;
}

static void look(int number)
{
    was_silent |= !can_signal();
    if (jumps && was_silent)
        siglongjmp(target, number);
}

#define IS_SILENT(call) (was_silent = 0, (call), was_silent && can_signal())

int main(void)
{
    struct timespec later = {time(NULL) + 100};
    struct epoll_event ready;
    int poller = epoll_create1(0);
    int word = 0;
    sem_t semaphore;
    sigset_t none;
    sigemptyset(&none);
    sem_init(&semaphore, 0, 0);
    find_event();
    CHECK(event >= 0 && can_signal());
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = look}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    CHECK(IS_SILENT(nanosleep(&later, NULL)) && IS_SILENT(pause()) && IS_SILENT(sigsuspend(&none)));
    CHECK(IS_SILENT(poll(NULL, 0, -1)) && IS_SILENT(ppoll(NULL, 0, NULL, &none)));
    CHECK(IS_SILENT(select(0, NULL, NULL, NULL, NULL)) && IS_SILENT(epoll_wait(poller, &ready, 1, -1)));
    CHECK(IS_SILENT(sem_timedwait(&semaphore, &later)) && IS_SILENT(sigtimedwait(&none, NULL, &later)));
    CHECK(IS_SILENT(syscall(SYS_futex, &word, FUTEX_WAIT, 0, &later)));
    was_silent = 0;
    jumps = 1;
    if (sigsetjmp(target, 1) == 0)
        pause();
    jumps = 0;
    alarm(0);
    hot_work(100000);
    CHECK(can_signal());
    return 0;
}
