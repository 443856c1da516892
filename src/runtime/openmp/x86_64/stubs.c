#include "runtime/hooks/next.h"
#include "runtime/openmp/task_stubs.h"

// clang-format off
#define TEXT_OF(number) #number
#define NUMBER(macro) TEXT_OF(macro)

__asm__(".text\n"
        ".globl task_stubs\n"
        ".hidden task_stubs\n"
        ".type task_stubs, @function\n"
        ".balign " NUMBER(TASK_STUB_SIZE) "\n"
        "task_stubs:\n"
        "    .cfi_startproc\n"
        "    .set .Lstub, 0\n"
        "    .rept " NUMBER(TASK_STUB_COUNT) "\n"
        "    movl $.Lstub, %esi\n"
        "    jmp task_stub_run\n"
        "    .balign " NUMBER(TASK_STUB_SIZE) "\n"
        "    .set .Lstub, .Lstub + 1\n"
        "    .endr\n"
        "    .cfi_endproc\n"
        ".size task_stubs, . - task_stubs\n");

#define SAVE(name) "    pushq %" name "\n    .cfi_adjust_cfa_offset 8\n"
#define RESTORE(name) "    popq %" name "\n    .cfi_adjust_cfa_offset -8\n"

/* For a function with any number of words as arguments. The router says where to jump with them. */
#define ROUTED_HOOK(name, version, router) \
    __asm__(".text\n" \
            ".type hook_" #name ", @function\n" \
            "hook_" #name ":\n" \
            "    .cfi_startproc\n" \
            SAVE("rdi") SAVE("rsi") SAVE("rdx") SAVE("rcx") SAVE("r8") SAVE("r9") SAVE("rax") \
            "    movq 56(%rsp), %rdi\n" \
            "    movq %rdx, %rsi\n" \
            "    call " #router "\n" \
            "    movq %rax, %r11\n" \
            RESTORE("rax") RESTORE("r9") RESTORE("r8") RESTORE("rcx") RESTORE("rdx") RESTORE("rsi") RESTORE("rdi") \
            "    jmp *%r11\n" \
            "    .cfi_endproc\n" \
            ".size hook_" #name ", . - hook_" #name "\n"); \
    EXPORT_HOOK(name, version)

ROUTED_HOOK(__kmpc_fork_call, "VERSION", route_fork_call);
ROUTED_HOOK(GOMP_doacross_wait, "GOMP_4.5", route_doacross_wait);
ROUTED_HOOK(GOMP_doacross_ull_wait, "GOMP_4.5", route_doacross_ull_wait);
// clang-format on
