#include "runtime/mpi/entries.h"

// clang-format off
#define EXPORT_ENTRIES(name, ...) "mpi_entry MPI_" #name "\nmpi_entry PMPI_" #name "\n"
#define EACH_REGISTER(X) X("rdi", "0") X("rsi", "8") X("rdx", "16") X("rcx", "24") X("r8", "32") X("r9", "40") X("rax", "80")
#define SAVE(name, offset) "    movq %" name ", " offset "(%rsp)\n"
#define RESTORE(name, offset) "    movq " offset "(%rsp), %" name "\n"

_Static_assert(ENTRY_SIZE == 32 && ENTRY_RESOLVER_OFFSET == 16 && REGISTER_ARGUMENTS * sizeof(mpi_word) + LARGEST_STATUS == 80,
               "the layout below");

__asm__(".text\n"
        ".set .Lentry, 0\n"
        ".macro mpi_entry name\n"
        ".globl \\name\n"
        ".type \\name, @function\n"
        "\\name:\n"
        "    movl $.Lentry, %r11d\n"
        "    jmp mpi_enter\n"
        "    .balign 16\n"
        "    movl $.Lentry, %edi\n"
        "    jmp mpi_resolve\n"
        "    .balign 16\n"
        ".size \\name, . - \\name\n"
        ".set .Lentry, .Lentry + 1\n"
        ".endm\n"

        ".globl mpi_entries\n"
        ".hidden mpi_entries\n"
        ".balign 32\n"
        "mpi_entries:\n"
        "    .cfi_startproc\n"
        MPI_CALLS(EXPORT_ENTRIES)
        "    .cfi_endproc\n"

        ".type mpi_enter, @function\n"
        "mpi_enter:\n"
        "    .cfi_startproc\n"
        "    subq $88, %rsp\n"
        "    .cfi_adjust_cfa_offset 88\n"
        EACH_REGISTER(SAVE)
        "    movq %rsp, %rdi\n"
        "    movl %r11d, %esi\n"
        "    leaq 96(%rsp), %rdx\n"
        "    call mpi_dispatch\n"
        "    movq %rdx, %r11\n"
        "    testq %rdx, %rdx\n"
        "    jnz 1f\n"
        "    .cfi_remember_state\n"
        "    addq $88, %rsp\n"
        "    .cfi_adjust_cfa_offset -88\n"
        "    ret\n"
        "    .cfi_restore_state\n"
        "1:\n"
        EACH_REGISTER(RESTORE)
        "    addq $88, %rsp\n"
        "    .cfi_adjust_cfa_offset -88\n"
        "    jmp *%r11\n"
        "    .cfi_endproc\n"
        ".size mpi_enter, . - mpi_enter\n");
// clang-format on
