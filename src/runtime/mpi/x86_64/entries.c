#include "runtime/mpi/entries.h"

// clang-format off
#define EXPORT_ENTRIES(name, ...) "mpi_entry MPI_, " #name "\nmpi_entry PMPI_, " #name "\n"
#define OWN_STUB(name) "mpi_stub mpi_enter_" #name ", mpi_dispatch_" #name ", 0, 88\n"
#define MARK_POLL(name) ".set .Lpolls_" #name ", 1\n"
#define EACH_REGISTER(X) X("rdi", "0") X("rsi", "8") X("rdx", "16") X("rcx", "24") X("r8", "32") X("r9", "40")
#define SAVE(name, offset) "    movq %" name ", " offset "(%rsp)\n"
#define RESTORE(name, offset) "    movq " offset "(%rsp), %" name "\n"
#define EACH_FLOAT(instruction) ".if \\floats\n.irp n, 0, 1, 2, 3, 4, 5, 6, 7\n    " instruction "\n.endr\n.endif\n"

_Static_assert(ENTRY_SIZE == 16 && REGISTER_ARGUMENTS * sizeof(mpi_word) + LARGEST_STATUS == 80, "the layout below");

/* Only MPI_Pcontrol, which is variadic, can have floating-point arguments. */
__asm__(".text\n"
        ".macro mpi_stub name, dispatcher, floats, size\n"
        ".type \\name, @function\n"
        "\\name:\n"
        "    .cfi_startproc\n"
        "    subq $\\size, %rsp\n"
        "    .cfi_adjust_cfa_offset \\size\n"
        EACH_REGISTER(SAVE)
        ".if \\floats\n" SAVE("rax", "80") ".endif\n"
        EACH_FLOAT("movups %xmm\\n, 88 + 16 * \\n(%rsp)")
        "    movq %rsp, %rdi\n"
        "    movl %r11d, %esi\n"
        "    leaq 8 + \\size(%rsp), %rdx\n"
        "    call \\dispatcher\n"
        "    movq %rdx, %r11\n"
        "    testq %rdx, %rdx\n"
        "    jnz 1f\n"
        "    .cfi_remember_state\n"
        "    addq $\\size, %rsp\n"
        "    .cfi_adjust_cfa_offset -\\size\n"
        "    ret\n"
        "    .cfi_restore_state\n"
        "1:\n"
        EACH_REGISTER(RESTORE)
        ".if \\floats\n" RESTORE("rax", "80") ".endif\n"
        EACH_FLOAT("movups 88 + 16 * \\n(%rsp), %xmm\\n")
        "    addq $\\size, %rsp\n"
        "    .cfi_adjust_cfa_offset -\\size\n"
        "    jmp *%r11\n"
        "    .cfi_endproc\n"
        ".size \\name, . - \\name\n"
        ".endm\n"
        "mpi_stub mpi_enter, mpi_dispatch, 0, 88\n"
        "mpi_stub mpi_enter_Pcontrol, mpi_dispatch, 1, 216\n"
        COMMON_TIMED_CALLS(OWN_STUB)
        COMMON_POLLS(MARK_POLL)

        ".set .Lentry, 0\n"
        ".macro mpi_entry prefix, name\n"
        ".globl \\prefix\\name\n"
        ".type \\prefix\\name, @function\n"
        "\\prefix\\name:\n"
        ".ifdef .Lpolls_\\name\n"
        "    movl $.Lentry, %r9d\n"
        "    jmp mpi_poll_\\name\n"
        ".else\n"
        "    movl $.Lentry, %r11d\n"
        ".ifdef mpi_enter_\\name\n"
        "    jmp mpi_enter_\\name\n"
        ".else\n"
        "    jmp mpi_enter\n"
        ".endif\n"
        ".endif\n"
        "    .balign 16\n"
        ".size \\prefix\\name, . - \\prefix\\name\n"
        ".set .Lentry, .Lentry + 1\n"
        ".endm\n"

        ".globl mpi_entries\n"
        ".hidden mpi_entries\n"
        ".balign 16\n"
        "mpi_entries:\n"
        "    .cfi_startproc\n"
        MPI_CALLS(EXPORT_ENTRIES)
        "    .cfi_endproc\n");
// clang-format on
