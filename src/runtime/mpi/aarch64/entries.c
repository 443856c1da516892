#include "runtime/mpi/entries.h"

// clang-format off
#define EXPORT_ENTRIES(name, ...) "mpi_entry MPI_, " #name "\nmpi_entry PMPI_, " #name "\n"
#define OWN_STUB(name) "mpi_stub mpi_enter_" #name ", mpi_dispatch_" #name ", 0, 96\n"
#define MARK_POLL(name) ".set .Lpolls_" #name ", 1\n"
#define EACH_REGISTER(move) \
    move " x0, x1, [sp]\n" move " x2, x3, [sp, 16]\n" move " x4, x5, [sp, 32]\n" move " x6, x7, [sp, 48]\n"
#define EACH_FLOAT(move) ".if \\floats\n" \
    move " q0, q1, [sp, 96]\n" move " q2, q3, [sp, 128]\n" move " q4, q5, [sp, 160]\n" move " q6, q7, [sp, 192]\n.endif\n"
#define LEAVE \
    "    mov sp, x29\n" \
    "    .cfi_def_cfa_register sp\n" \
    "    ldp x29, x30, [sp], 16\n" \
    "    .cfi_def_cfa_offset 0\n" \
    "    .cfi_restore x29\n" \
    "    .cfi_restore x30\n"

_Static_assert(ENTRY_SIZE == 16 && REGISTER_ARGUMENTS * sizeof(mpi_word) + LARGEST_STATUS == 96, "the layout below");

/* The frame record comes first, so that the return address lies just below the arguments on the stack. Only
   MPI_Pcontrol, which is variadic, can have floating-point arguments. */
__asm__(".text\n"
        ".balign 4\n"
        ".macro mpi_stub name, dispatcher, floats, size\n"
        ".type \\name, %function\n"
        "\\name:\n"
        "    .cfi_startproc\n"
        "    stp x29, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    sub sp, sp, \\size\n"
        EACH_REGISTER("stp")
        EACH_FLOAT("stp")
        "    mov x0, sp\n"
        "    mov w1, w9\n"
        "    add x2, x29, 16\n"
        "    bl \\dispatcher\n"
        "    cbnz x1, 1f\n"
        "    .cfi_remember_state\n"
        LEAVE
        "    ret\n"
        "    .cfi_restore_state\n"
        "1:  mov x16, x1\n"
        EACH_REGISTER("ldp")
        EACH_FLOAT("ldp")
        LEAVE
        "    br x16\n"
        "    .cfi_endproc\n"
        ".size \\name, . - \\name\n"
        ".endm\n"
        "mpi_stub mpi_enter, mpi_dispatch, 0, 96\n"
        "mpi_stub mpi_enter_Pcontrol, mpi_dispatch, 1, 224\n"
        COMMON_TIMED_CALLS(OWN_STUB)
        COMMON_POLLS(MARK_POLL)

        ".set .Lentry, 0\n"
        ".macro mpi_entry prefix, name\n"
        ".globl \\prefix\\name\n"
        ".type \\prefix\\name, %function\n"
        "\\prefix\\name:\n"
        ".ifdef .Lpolls_\\name\n"
        "    mov w5, .Lentry\n"
        "    b mpi_poll_\\name\n"
        ".else\n"
        "    mov w9, .Lentry\n"
        ".ifdef mpi_enter_\\name\n"
        "    b mpi_enter_\\name\n"
        ".else\n"
        "    b mpi_enter\n"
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
