/* Relies on the exact results and errno of calls on descriptors, bad pointers included. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "calls.h"

static void *forbidden;
static char text[8];
static struct iovec halves[] = {{text, 2}, {text + 2, 2}};

static void check_mode(int file, mode_t mode)
{
    struct stat status;
    CHECK(fstat(file, &status) == 0 && (status.st_mode & 0777) == mode);
    RETURNS(close(file), 0);
    unlink("made");
}

/* The mode is an optional argument, and O_TMPFILE takes it without O_CREAT. */
static void opening(void)
{
    umask(0);
    check_mode(open("made", O_CREAT | O_WRONLY, 0641), 0641);
    check_mode(open64("made", O_CREAT | O_WRONLY, 0642), 0642);
    check_mode(openat(AT_FDCWD, "made", O_CREAT | O_WRONLY, 0643), 0643);
    check_mode(openat64(AT_FDCWD, "made", O_CREAT | O_WRONLY, 0644), 0644);
    check_mode(creat("made", 0645), 0645);
    int unnamed = open(".", O_TMPFILE | O_RDWR, 0646);
    CHECK(unnamed >= 0 || errno == EOPNOTSUPP);
    if (unnamed >= 0) {
        check_mode(unnamed, 0646);
        check_mode(openat(AT_FDCWD, ".", O_TMPFILE | O_RDWR, 0647), 0647);
    }
    FAILS(open("absent", O_RDONLY), ENOENT);
    FAILS(open(forbidden, O_RDONLY), EFAULT);
    FAILS(openat(-1, "absent", O_RDONLY), EBADF);
    FAILS(close(-1), EBADF);
    FAILS(dup2(1, -1), EBADF);
    FAILS(dup3(1, 1, 0), EINVAL);
}

static void files(void)
{
    const off_t far = 1L << 32;
    int file = memfd_create("scratch", 0);
    RETURNS(write(file, "abcd", 4), 4);
    RETURNS(pwrite(file, "wxyz", 4, far), 4);
    RETURNS(pread(file, text, 8, 1), 8);
    CHECK(strcmp(text, "bcd") == 0);
    RETURNS(preadv(file, halves, 2, far), 4);
    RETURNS(writev(file, halves, 2), 4);
    RETURNS(pwritev(file, halves, 1, 0), 2);
    RETURNS(lseek(file, 2, SEEK_SET), 2);
    RETURNS(readv(file, halves, 2), 4);
    CHECK(strcmp(text, "cdwx") == 0);
    RETURNS(pread(file, text, 8, far + 4), 0);
    RETURNS(read(file, forbidden, 0), 0);
    RETURNS(fsync(file), 0);
    RETURNS(fdatasync(file), 0);
    FAILS(read(file, forbidden, 1), EFAULT);
    FAILS(write(file, forbidden, 1), EFAULT);
    FAILS(readv(file, forbidden, 2), EFAULT);
    FAILS(writev(file, forbidden, 2), EFAULT);
    FAILS(pread(file, text, 1, -1), EINVAL);
    RETURNS(dup2(file, file), file);
    RETURNS(dup2(file, 40), 40);
    RETURNS(close(file), 0);
    FAILS(read(file, text, 1), EBADF);
    FAILS(write(-1, text, 1), EBADF);
    FAILS(write(0x7fffffff, text, 1), EBADF);
    RETURNS(read(40, text, 2), 2);
    CHECK(memcmp(text, "yz", 2) == 0);
}

static void sockets(void)
{
    int ends[2], epoll = epoll_create1(0);
    struct msghdr message = {.msg_iov = halves, .msg_iovlen = 2};
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event) == 0);
    FAILS(recv(ends[0], text, 1, MSG_DONTWAIT), EAGAIN);
    FAILS(pread(ends[0], text, 1, 0), ESPIPE);
    FAILS(fsync(ends[0]), EINVAL);
    FAILS(accept(ends[0], NULL, NULL), EINVAL);
    FAILS(sendmsg(ends[1], forbidden, 0), EFAULT);
    FAILS(recvmsg(ends[0], forbidden, 0), EFAULT);
    RETURNS(send(ends[1], "12", 2, 0), 2);
    RETURNS(sendto(ends[1], "34", 2, 0, NULL, 0), 2);
    RETURNS(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, -1), 1);
    RETURNS(epoll_wait(epoll, &event, 1, -1), 1);
    FAILS(epoll_wait(epoll, forbidden, 1, -1), EFAULT);
    FAILS(poll(forbidden, 1, -1), EFAULT);
    FAILS(select(1, forbidden, NULL, NULL, NULL), EFAULT);
    RETURNS(recv(ends[0], text, 1, MSG_PEEK), 1);
    RETURNS(recvmsg(ends[0], &message, MSG_WAITALL), 4);
    RETURNS(sendmsg(ends[1], &message, 0), 4);
    RETURNS(recvfrom(ends[0], text + 4, 4, 0, NULL, NULL), 4);
    CHECK(memcmp(text, "12341234", 8) == 0);
    RETURNS(close(ends[0]), 0);
    FAILS(send(ends[1], text, 1, MSG_NOSIGNAL), EPIPE);
}

int main(void)
{
    forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    opening();
    files();
    sockets();
    FAILS(nanosleep(forbidden, NULL), EFAULT);
    FAILS(nanosleep(BAD_TIME, NULL), EINVAL);
    RETURNS(nanosleep(LONG_AGO, forbidden), 0);
    RETURNS(clock_nanosleep(CLOCK_MONOTONIC, 0, forbidden, NULL), EFAULT);
    RETURNS(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, SOON(CLOCK_MONOTONIC), NULL), 0);
    RETURNS(usleep(100), 0);
    FAILS(waitpid(-1, NULL, 0), ECHILD);
    hot_work(300000);
    return 0;
}
