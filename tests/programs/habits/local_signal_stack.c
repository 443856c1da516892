/* Its alternate signal stack is a local array, so a handler runs above the calls that it interrupts. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "work.h"

static int null, ends[2];
static volatile long deadline;

static void write_too(int number)
{
    if (write(null, &number, 1) == 1 && deadline && wall_usec() > deadline)
        deadline = write(ends[1], &number, 1) != 1;
}

static NOINLINE void work(void)
{
    char byte = 0;
    FOR_CPU_TIME (300000)
        CHECK(write(null, &byte, 1) == 1);
    deadline = wall_usec() + 200000;
    CHECK(read(ends[0], &byte, 1) == 1); /* is interrupted */
}

int main(void)
{
    char stack[65536];
    null = open("/dev/null", O_WRONLY);
    CHECK(pipe(ends) == 0 && sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = write_too, .sa_flags = SA_ONSTACK | SA_RESTART},
              NULL);
    ualarm(100, 100);
    work();
    ualarm(0, 0);
    hot_work(300000);
    puts("done");
    return 0;
}
