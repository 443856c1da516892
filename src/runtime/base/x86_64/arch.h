#ifndef LOCKSTEP_RUNTIME_BASE_X86_64_ARCH_H
#define LOCKSTEP_RUNTIME_BASE_X86_64_ARCH_H

#include <stdint.h>
#include <ucontext.h>

#define ARCH_RED_ZONE 128
#define ARCH_FRAME_SLACK 72 /* below the context of a signal frame that has been moved and aligned */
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

static inline uintptr_t arch_instruction_pointer(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* From the first instruction of a function back into the call. The top of the stack must be readable. */
static inline void arch_undo_call(ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
    registers[REG_RSP] += sizeof(greg_t);
}

static inline long arch_system_call_result(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RAX];
}

#endif
