/* What the runtime needs to know of the CPU, apart from unwinding. */
#ifndef LOCKSTEP_RUNTIME_BASE_ARCH_H
#define LOCKSTEP_RUNTIME_BASE_ARCH_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
#include "runtime/base/x86_64/arch.h"
#endif

typedef void signal_handler(int, siginfo_t *, void *);

/* Whether the kernel called the handler whose __builtin_dwarf_cfa() this is, and no other handler did. */
bool arch_called_by_kernel(const void *handler_cfa, const ucontext_t *context);

struct handler_call {
    signal_handler *handler;
    int signal;
    siginfo_t *info;
    ucontext_t *context;
    uint64_t mask;
};

/* Moves the signal frame that ends at `frame_end` to below `new_end`, sets the mask, and enters the
   handler there as the kernel would have. Every signal must be blocked. */
_Noreturn void arch_enter_handler(const struct handler_call *call, uintptr_t frame_end, uintptr_t new_end);

/* Calls the function on the stack below `top`, or on this one if that is 0. `context` gets the registers
   that unwinding from the caller needs. */
void arch_call_on_stack(uintptr_t top, void (*function)(void *), void *argument, ucontext_t *context);

#endif
