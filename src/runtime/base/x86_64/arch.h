#ifndef LOCKSTEP_RUNTIME_BASE_X86_64_ARCH_H
#define LOCKSTEP_RUNTIME_BASE_X86_64_ARCH_H

#include <stdint.h>
#include <ucontext.h>

#define ARCH_RED_ZONE 128
#define ARCH_PAGE_SIZE ((uintptr_t)4096)
#define ARCH_FIRST_GLIBC "GLIBC_2.2.5"
#define ARCH_IS_POINTER_RELOCATION(type) ((type) == R_X86_64_GLOB_DAT || (type) == R_X86_64_64)

/* What the kernel calls the counter of arch_ticks, if it trusts it to agree between cores. */
#define ARCH_CLOCK_SOURCE "tsc\n"

/* In steps of a few nanoseconds. */
static inline uint64_t arch_ticks(void)
{
    return __builtin_ia32_rdtsc() >> 4;
}

/* Where a function whose canonical frame address this is keeps its return address. */
static inline const uintptr_t *arch_return_slot(uintptr_t frame)
{
    return (const uintptr_t *)frame - 1;
}

static inline uintptr_t arch_stack_pointer(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline long arch_system_call_result(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RAX];
}

#endif
