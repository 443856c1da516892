/* Plants I/O, sleeps and polls. A comment marks each line that the tests look for. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "planted.h"

WORK(later_work)

static char bytes[4096];
static sigjmp_buf escape;

static NOINLINE void slow_peers(void)
{
    int ends[2], sockets[2];
    CHECK(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    if (fork() == 0) {
        usleep(2 * UNIT);
        CHECK(write(ends[1], "line\n", 5) == 5);
        usleep(2 * UNIT);
        CHECK(send(sockets[1], bytes, 7, 0) == 7);
        usleep(2 * UNIT);
        _exit(0);
    }
    CHECK(fgets(bytes, sizeof bytes, fdopen(ends[0], "r"))); /* reads pipe */
    CHECK(recv(sockets[0], bytes, sizeof bytes, 0) == 7);    /* reads socket */
    CHECK(wait(NULL) > 0);                                   /* waits for child */
}

/* Each file gets the descriptor that the one before had. */
static NOINLINE void files(void)
{
    int file = open("direct.dat", O_WRONLY | O_CREAT, 0600); /* opens */
    for (int i = 0; i < 100; i++)
        CHECK(write(file, bytes, sizeof bytes) == sizeof bytes); /* writes directly */
    close(file);
    FILE *stream = fopen("buffered, \"odd\".txt", "w");
    for (int i = 0; i < 10000; i++)
        fprintf(stream, "%09d\n", i); /* prints */
    fclose(stream);
    file = open("direct.dat", O_RDONLY);
    CHECK(pread(file, bytes, 1000, 0) == 1000);
    CHECK(dup2(open("/dev/zero", O_RDONLY), file) == file && read(file, bytes, 33) == 33);
    int ends[2];
    closedir(fdopendir(open(".", O_RDONLY)));
    CHECK(pipe(ends) == 0 && write(ends[1], bytes, 1) == 1);
    CHECK(read(ends[0], bytes, 1) == 1); /* follows a folder */
}

static void jump(int number)
{
    siglongjmp(escape, number);
}

static NOINLINE void abandoned_sleep(void)
{
    signal(SIGALRM, jump);
    ualarm(2 * UNIT, 0);
    if (!sigsetjmp(escape, 1))
        sleep(100); /* is left by a jump */
    later_work(4 * UNIT);
}

int main(void)
{
    slow_peers();
    files();
    for (int i = 0; i < 4; i++)
        usleep(UNIT / 2); /* naps */
    poll(NULL, 0, 200);   /* polls */
    for (int i = 0; i < 1000; i++)
        poll(NULL, 0, 0); /* does not wait */
    abandoned_sleep();
    return 0;
}
