/* Hooks for the calls that signal one thread, so that no SIGURG of the program's merges with a sample. */
#include "runtime/base/mask.h"
#include "runtime/hooks/next.h"
#include "runtime/process/actions.h"
#include "runtime/process/held_signals.h"
#include "runtime/process/lifecycle.h"

static bool send_with_value(pthread_t handle, pid_t tid, int number, int code, union sigval value)
{
    if (number != SAMPLE_SIGNAL || actions_signalfd_in_use() || !process_is_ours())
        return false;
    uint64_t mask = mask_block_all();
    bool sent = held_signal_send(handle, tid, code, value);
    mask_restore(mask);
    return sent;
}

static bool send_to(pthread_t handle, pid_t tid, int number)
{
    return send_with_value(handle, tid, number, SI_TKILL, (union sigval){0});
}

GLIBC_ONLY_HOOK(int, raise, (int number))
{
    return send_to(pthread_self(), 0, number) ? 0 : NEXT(raise)(number);
}

/* The two versions answer differently for a thread that has ended, so each has a hook. */
GLIBC_ONLY_HOOK(int, pthread_kill, (pthread_t handle, int number))
{
    return send_to(handle, 0, number) ? 0 : NEXT(pthread_kill_before_2_34)(handle, number);
}

HOOK int hook_newer_pthread_kill(pthread_t handle, int number);
__asm__(".symver hook_newer_pthread_kill, pthread_kill@@GLIBC_2.34");
HOOK int hook_newer_pthread_kill(pthread_t handle, int number)
{
    return send_to(handle, 0, number) ? 0 : NEXT(pthread_kill)(handle, number);
}

HOOK int pthread_sigqueue(pthread_t handle, int number, const union sigval value)
{
    return send_with_value(handle, 0, number, SI_QUEUE, value)
               ? 0
               : NEXT(pthread_sigqueue)(handle, number, value);
}

#if __GLIBC_PREREQ(2, 30)
HOOK int tgkill(pid_t pid, pid_t tid, int number)
{
    bool sent = number == SAMPLE_SIGNAL && tid > 0 && pid == SYS(SYS_getpid) && send_to(0, tid, number);
    long result = sent ? 0 : SYS(SYS_tgkill, pid, tid, number);
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : 0;
}
#endif
