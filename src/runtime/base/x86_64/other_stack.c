#include <stddef.h>

#include "runtime/base/arch.h"

_Static_assert(offsetof(ucontext_t, uc_mcontext.gregs[REG_R12]) == 72 &&
                   offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP]) == 120 &&
                   offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]) == 160,
               "arch_call_on_stack writes these and their neighbours");

__asm__(".text\n"
        ".globl arch_call_on_stack\n"
        ".hidden arch_call_on_stack\n"
        ".type arch_call_on_stack, @function\n"
        "arch_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    movq %r12, 72(%rcx)\n"
        "    movq %r13, 80(%rcx)\n"
        "    movq %r14, 88(%rcx)\n"
        "    movq %r15, 96(%rcx)\n"
        "    movq %rbp, 120(%rcx)\n"
        "    movq %rbx, 128(%rcx)\n"
        "    leaq 8(%rsp), %rax\n"
        "    movq %rax, 160(%rcx)\n"
        "    movq (%rsp), %rax\n"
        "    movq %rax, 168(%rcx)\n"
        "    pushq %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    movq %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    testq %rdi, %rdi\n"
        "    cmovnzq %rdi, %rsp\n"
        "    andq $-16, %rsp\n"
        "    movq %rdx, %rdi\n"
        "    callq *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size arch_call_on_stack, . - arch_call_on_stack\n");
