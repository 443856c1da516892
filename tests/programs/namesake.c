/* A library has a `connect` of its own, under its own version, and the program asks for libc's. */
#ifdef LIBRARY
int connect(void);
int connect(void)
{
    return 42;
}
#else
#include <sys/socket.h>

int main(void)
{
    return connect(-1, 0, 0) != -1;
}
#endif
