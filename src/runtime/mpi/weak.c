#include "runtime/mpi/weak.h"

#include <dlfcn.h>
#include <string.h>

#include "runtime/base/dynamic.h"
#include "runtime/unwind/exports.h"

/* The kernel's attempt to write tells whether the slot is among those that the loader has protected. */
static void clear_slot(uintptr_t *slot)
{
    bool is_protected = SYS(SYS_rt_sigpending, slot, sizeof *slot) != 0;
    if (is_protected && !protect(slot, sizeof *slot, PROT_READ | PROT_WRITE))
        return;
    *slot = 0;
    if (is_protected)
        protect(slot, sizeof *slot, PROT_READ);
}

static bool is_weak_pointer(const ElfW(Rela) *relocation, const ElfW(Sym) *symbol)
{
    return symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
           ARCH_IS_POINTER_RELOCATION(ELF64_R_TYPE(relocation->r_info));
}

const struct link_map *weak_first_newcomer(const struct link_map *own)
{
    static const struct link_map *first, *known_last;
    static uint32_t known_generation;
    const struct link_map *last = own, *after_known = NULL;
    for (; last->l_next; last = last->l_next)
        after_known = last == known_last ? last->l_next : after_known;
    bool lost_none = known_generation == loader_generation;
    bool has_first = false;
    for (const struct link_map *link = own; link; link = link->l_next)
        has_first |= link == first;
    if (last != known_last || !lost_none || !has_first)
        first = after_known && lost_none ? after_known : last;
    known_last = last;
    known_generation = loader_generation;
    return first;
}

static bool needs_mpi(const struct link_map *link)
{
    const char *names = dynamic_table(link, DT_STRTAB);
    for (const ElfW(Dyn) *entry = link->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strstr(names + entry->d_un.d_val, "mpi"))
            return true;
    return export_of(link, "MPI_Init") || export_of(link, "PMPI_Init");
}

static bool is_global(const char *name)
{
    bool is_found = dlsym(RTLD_NEXT, name);
    dlerror();
    return is_found;
}

/* Old linkers put the symbols beside the code, which has to keep its protection. */
static void forget_name(const struct link_map *link, ElfW(Sym) *symbol)
{
    const ElfW(Ehdr) *file = (const void *)link->l_addr;
    const ElfW(Phdr) *segment = (const void *)(link->l_addr + file->e_phoff);
    for (unsigned i = 0; i < file->e_phnum; i++, segment++) {
        int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)symbol - link->l_addr - segment->p_vaddr < segment->p_memsz &&
            protect(symbol, sizeof *symbol, protection | PROT_WRITE)) {
            symbol->st_name = 0;
            protect(symbol, sizeof *symbol, protection);
        }
    }
}

/* A plugin that only asks for MPI must not find the one that another has loaded locally. Some of its slots
   are bound by now, and the rest find nothing without their names. */
static void blind_weak_references(const struct link_map *link)
{
    ElfW(Sym) *symbols = (ElfW(Sym) *)dynamic_table(link, DT_SYMTAB);
    const char *names = dynamic_table(link, DT_STRTAB);
    const ElfW(Rela) *relocations = dynamic_table(link, DT_RELA);
    size_t count = relocations ? dynamic_number(link, DT_RELASZ) / sizeof *relocations : 0;
    for (size_t i = dynamic_number(link, DT_RELACOUNT); symbols && i < count; i++) {
        ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        uintptr_t *slot = (uintptr_t *)(link->l_addr + relocations[i].r_offset);
        if (!is_weak_pointer(&relocations[i], symbol))
            continue;
        const char *name = names + symbol->st_name;
        bool is_of_mpi = (strncasecmp(name, "mpi_", 4) == 0 || strncasecmp(name, "pmpi_", 5) == 0);
        if (is_of_mpi && !is_global(name))
            forget_name(link, symbol);
        if (symbol->st_name == 0 && is_entry(*slot))
            clear_slot(slot);
    }
}

void weak_blind_newcomers(const struct link_map *first)
{
    for (const struct link_map *link = first; link; link = link->l_next)
        if (needs_mpi(link))
            return;
    for (const struct link_map *link = first; link; link = link->l_next)
        blind_weak_references(link);
}

void weak_unbind(const struct link_map *link, const struct link_map *own)
{
    const ElfW(Sym) *symbols = dynamic_table(link, DT_SYMTAB);
    const ElfW(Rela) *relocations = dynamic_table(link, DT_RELA);
    size_t count = relocations ? dynamic_number(link, DT_RELASZ) / sizeof *relocations : 0;
    for (size_t i = dynamic_number(link, DT_RELACOUNT); symbols && i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        uintptr_t *slot = (uintptr_t *)(link->l_addr + relocations[i].r_offset);
        char name[LONGEST_CALL_NAME + 1];
        if (is_weak_pointer(&relocations[i], symbol) && is_entry(*slot) &&
            exports_search(own, entry_name((*slot - (uintptr_t)mpi_entries) / ENTRY_SIZE, name)).count == 0)
            clear_slot(slot);
    }
}
