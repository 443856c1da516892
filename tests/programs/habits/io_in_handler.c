/* Writes from a handler on a small alternate stack, under a fast timer, in the midst of other writes. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "calls.h"

#define PAGE 4096
#define ROOM 2048 /* beyond what the kernel's frame takes */

static int file;
static volatile sig_atomic_t handled, failures;
static char *volatile handler_frame;

static void find_frame(int number)
{
    (void)number;
    handler_frame = __builtin_frame_address(0);
}

static void on_alarm(int number)
{
    int saved = errno;
    (void)number;
    failures += write(file, "h", 1) != 1 || write(-1, "h", 1) != -1 || errno != EBADF;
    handled++;
    errno = saved;
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART};
    CHECK(sigaction(number, &action, NULL) == 0);
}

/* The size of the kernel's frame depends on the CPU, so it is measured. */
static void make_small_stack(void)
{
    size_t size = 16L * PAGE;
    char *area = mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED && mprotect(area, PAGE, PROT_NONE) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = area + PAGE, .ss_size = size}, NULL) == 0);
    handle(SIGUSR1, find_frame);
    raise(SIGUSR1);
    size = area + PAGE + size - handler_frame + ROOM;
    CHECK(sigaltstack(&(stack_t){.ss_sp = area + PAGE, .ss_size = size}, NULL) == 0);
}

int main(void)
{
    long written = 0, counts[2] = {0};
    file = memfd_create("log", 0);
    CHECK(fcntl(file, F_SETFL, O_APPEND) == 0);
    RETURNS(write(file, "", 0), 0); /* Lazy binding would not fit the small stack. */
    make_small_stack();
    handle(SIGALRM, on_alarm);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
    for (; handled < 500; written++)
        RETURNS(write(file, "m", 1), 1);
    signal(SIGALRM, SIG_IGN);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL) == 0);

    FILE *log = fdopen(file, "r");
    CHECK(log && fseek(log, 0, SEEK_SET) == 0);
    for (int letter; (letter = getc(log)) != EOF;)
        counts[letter == 'h']++;
    CHECK(fclose(log) == 0 && !failures && counts[0] == written && counts[1] == handled);
    hot_work(300000);
    return 0;
}
