/* Calls the checking variants of the I/O functions, which must work, and must still catch an overflow. */
#undef _FORTIFY_SOURCE
#define _FORTIFY_SOURCE 2 /* NOLINT(bugprone-reserved-identifier) */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "calls.h"

#define CALLS 11

static int ends[2], file;
static FILE *stream;

/* With `excess` 0, gives 1. The compiler cannot see that value, and so leaves the check to the library. */
static long call(int which, size_t excess)
{
    char bytes[4];
    struct pollfd polled[1] = {{.fd = ends[1], .events = POLLOUT}};
    char writable_format[] = "%n";
    int count;
    size_t size = sizeof bytes + excess;
    int flags = excess ? O_CREAT : O_RDONLY; /* O_CREAT lacks its mode. */
    switch (which) {
    case 0:
        return read(file, bytes, size) == 4 && memcmp(bytes, "0123", 4) == 0;
    case 1:
        return pread(file, bytes, size, 2) == 4 && memcmp(bytes, "2345", 4) == 0;
    case 2:
        return recv(ends[0], bytes, size, MSG_PEEK) == 4 && memcmp(bytes, "abcd", 4) == 0;
    case 3:
        return recvfrom(ends[0], bytes, size, 0, NULL, NULL) == 4 && memcmp(bytes, "abcd", 4) == 0;
    case 4:
        return poll(polled, 1 + excess, -1);
    case 5:
        return ppoll(polled, 1 + excess, NULL, NULL);
    case 6:
        return close(open("digits", flags)) == 0;
    case 7:
        return close(openat(AT_FDCWD, "digits", flags)) == 0;
    case 8:
        return fread(bytes, 1, size, stream) == 4 && memcmp(bytes, "0123", 4) == 0;
    case 9:
        return fgets(bytes, (int)size, stream) && strcmp(bytes, "456") == 0;
    default:
        return fprintf(stdout, excess ? writable_format : "printed%n\n", &count) == 8;
    }
}

int main(void)
{
    static volatile size_t none = 0, some = 1;
    file = open("digits", O_CREAT | O_RDWR, 0600);
    CHECK(pwrite(file, "0123456789abcdef", 16, 0) == 16 && (stream = fopen("digits", "r")));
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], "abcdefghijkl", 12) == 12);
    for (int which = 0; which < CALLS; which++) {
        int status;
        CHECK(call(which, none) == 1);
        pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_DUMPABLE, 0);
            dup2(open("/dev/null", O_WRONLY), 2);
            _exit((int)call(which, some));
        }
        CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    }
    hot_work(300000);
    return 0;
}
