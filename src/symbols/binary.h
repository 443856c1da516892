/* The file behind a module, opened only if it is the very one that ran. */
#ifndef LOCKSTEP_SYMBOLS_BINARY_H
#define LOCKSTEP_SYMBOLS_BINARY_H

#include <elfutils/libdwfl.h>

#include "elf/eh_frame.h"
#include "format/records.h"
#include "symbols/instruction_set.h"
#include "util/error.h"
#include "util/memory.h"

struct symbol_options {
    const char *search_path; /* directories with moved binaries or debug files, between colons; may be NULL */
    bool use_network;
};

/* Addresses are those of the file, as in the records. */
struct binary {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    const struct instruction_set *instructions;
    const char *name;
    bool is_vdso;
    int64_t mtime_ns;
    struct eh_frame_table unwind_table;
    uintptr_t unwind_table_shift; /* from an address to the table's address space */
    Dwfl_Callbacks callbacks;
    char *debug_path;
};

/* `path` must outlive the binary. NULL on failure. */
struct binary *binary_open(const struct module_record *record, const char *path,
                           const struct symbol_options *options, struct error *error);
void binary_close(struct binary *binary);

/* Enough for functions and lines, but not for variables. NULL if there is none. */
Dwarf *binary_dwarf(const struct binary *binary, Dwarf_Addr *bias);

bool binary_segment(const struct binary *binary, uint64_t address, GElf_Phdr *segment);
/* The file's bytes from `address` to the end of its segment; an empty cursor if there are none. */
struct cursor binary_bytes(const struct binary *binary, uint64_t address);
struct cursor binary_bytes_between(const struct binary *binary, uint64_t start, uint64_t end);
bool binary_unwind_entry(const struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end);

#endif
