#include "runtime/process/signal_stack.h"

#define AUTODISARM ((int)(1u << 31))

static struct address_range range_of(const stack_t *stack)
{
    uintptr_t low = (uintptr_t)stack->ss_sp;
    return (struct address_range){low, low + (stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size)};
}

static bool ours_is_installed(const struct thread *thread)
{
    stack_t installed = {0};
    SYS(SYS_sigaltstack, NULL, &installed);
    return (uintptr_t)installed.ss_sp == thread->signal_stack.low;
}

void signal_stack_take_over(struct thread *thread)
{
    if (ours_is_installed(thread))
        return;
    SYS(SYS_sigaltstack, NULL, &thread->program_signal_stack);
    thread->program_signal_stack.ss_flags &= ~SS_ONSTACK;
    /* Only the kernel can re-arm such a stack when the handler returns, so it stays installed. */
    if (thread->program_signal_stack.ss_flags & AUTODISARM)
        return;
    stack_t ours = {(void *)thread->signal_stack.low, 0,
                    thread->signal_stack.high - thread->signal_stack.low};
    SYS(SYS_sigaltstack, &ours, NULL);
}

void signal_stack_hand_back(struct thread *thread)
{
    if (ours_is_installed(thread))
        SYS(SYS_sigaltstack, &thread->program_signal_stack, NULL);
}

bool signal_stack_is_programs(const struct thread *thread, uintptr_t address)
{
    return range_holds(range_of(&thread->program_signal_stack), address);
}

long signal_stack_exchange(struct thread *thread, const stack_t *stack, stack_t *old)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    bool on_programs = signal_stack_is_programs(thread, here);
    if ((on_programs || range_holds(thread->signal_stack, here)) && ours_is_installed(thread)) {
        if (stack)
            return -EPERM;
        if (old) {
            *old = thread->program_signal_stack;
            old->ss_flags |= on_programs ? SS_ONSTACK : 0;
        }
        return 0;
    }
    signal_stack_hand_back(thread);
    long result = SYS(SYS_sigaltstack, stack, old);
    signal_stack_take_over(thread);
    return result;
}

/* It overwrites a word in each page. Like a signal frame, that makes the main thread's stack grow. */
static bool has_room(uintptr_t top, size_t size)
{
    uintptr_t low = (top - size) & ~(sizeof(uint64_t) - 1);
    for (uintptr_t word = low; word <= top - sizeof(uint64_t); word = page_of(word) + ARCH_PAGE_SIZE)
        if (SYS(SYS_rt_sigpending, word, sizeof(uint64_t)) == -EFAULT)
            return false;
    return top > size;
}

void signal_stack_deliver(const struct handler_call *call, enum handler_stack wanted)
{
    const struct thread *thread = current_thread;
    uintptr_t sp = arch_stack_pointer(call->context);
    if (wanted == STACK_INSTALLED || !thread ||
        !range_holds(thread->signal_stack, (uintptr_t)call->context) || range_holds(thread->signal_stack, sp))
        arch_enter_handler(call, 0, 0);

    struct address_range programs = range_of(&thread->program_signal_stack);
    bool switches = wanted == STACK_ALTERNATE && programs.high > programs.low && !range_holds(programs, sp);
    uintptr_t top = switches ? programs.high : sp - ARCH_RED_ZONE;
    if (call->signal != SIGSEGV ||
        has_room(top, thread->signal_stack.high - (uintptr_t)call->context + ARCH_FRAME_SLACK))
        arch_enter_handler(call, thread->signal_stack.high, top);
}
