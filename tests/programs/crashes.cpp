// Dies in the way that its first argument names, with the handler that the second names. A comment marks each
// line that the tests look for.
#include <cassert>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

static int *volatile nowhere;
static void (*volatile no_function)();
static volatile int zero, sink;
static sigjmp_buf recovery;
static std::string handling;

// clang-format off
__attribute__((noinline)) static int recurse(int depth) { volatile char pad[256] = {1}; return zero ? 0 : recurse(depth + 1) + pad[0]; }
// clang-format on

__attribute__((noinline)) static void die(const std::string &how)
{
    if (how == "write")
        *nowhere = 1; // writes nowhere
    if (how == "call")
        no_function(); // calls nothing
    if (how == "divide")
        sink = sink / zero; // divides
    if (how == "trap")
        __builtin_trap(); // traps
    if (how == "map") {
        auto *beyond =
            static_cast<volatile int *>(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0));
        sink = *beyond; // reads past the end
    }
    assert(how != "assert"); // asserts
    if (how == "throw")
        throw std::runtime_error("thrown"); // throws
    if (how == "overflow")
        sink = recurse(0);
}

static void handle(int number)
{
    if (write(STDOUT_FILENO, "handled\n", 8) != 8 || handling == "exits")
        _exit(9);
    if (handling == "aborts")
        abort();
    if (handling == "recovers")
        siglongjmp(recovery, 1);
    if (handling == "raises") {
        signal(number, SIG_DFL);
        raise(number);
    }
}

int main(int count, char **arguments) // NOLINT(bugprone-exception-escape)
{
    struct sigaction action = {};
    handling = count > 2 ? arguments[2] : "none";
    action.sa_handler = handle;
    action.sa_flags = handling == "once"     ? static_cast<int>(SA_RESETHAND)
                      : handling == "raises" ? SA_NODEFER
                                             : 0;
    if (handling != "none" && handling != "thread")
        sigaction(std::string(arguments[1]) == "assert" ? SIGABRT : SIGSEGV, &action, nullptr);
    if (handling == "thread")
        std::thread(die, arguments[1]).join();
    else if (!sigsetjmp(recovery, 1))
        die(arguments[1]);
    usleep(1000);
    raise(SIGKILL);
}
