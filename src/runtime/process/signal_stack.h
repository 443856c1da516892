/* The kernel's alternate stack is always the runtime's, so a sample takes no byte of any stack of the
   program's. A handler that asked for an alternate stack is moved to the one that the program set.
   All of these need every signal blocked. */
#ifndef LOCKSTEP_RUNTIME_PROCESS_SIGNAL_STACK_H
#define LOCKSTEP_RUNTIME_PROCESS_SIGNAL_STACK_H

#include "runtime/process/thread.h"

/* Notes the kernel's alternate stack as the program's and installs ours; and the reverse. */
void signal_stack_take_over(struct thread *thread);
void signal_stack_hand_back(struct thread *thread);

bool signal_stack_is_programs(const struct thread *thread, uintptr_t address);

/* sigaltstack as the program sees it. Returns 0 or a negative errno. */
long signal_stack_exchange(struct thread *thread, const stack_t *stack, stack_t *old);

enum handler_stack {
    STACK_INTERRUPTED,
    STACK_ALTERNATE,
    STACK_INSTALLED, /* Go asks the kernel which alternate stack there is, and insists on that one */
};

/* Runs a handler of the program's on the stack where the kernel would have run it. Returns only if that stack
   has no room. */
void signal_stack_deliver(const struct handler_call *call, enum handler_stack wanted);

#endif
