/* Programs ask whether MPI is there, or whether it has MPI_Send_c, through weak symbols and dlsym. They must
   get the answer that they would get alone. So each entry becomes an indirect function, which is null unless
   some library defines its name. It cannot be linked as one: the loader would call its resolver before it has
   relocated the runtime. */
#include "runtime/base/dynamic.h"
#include "runtime/mpi/routes.h"
#include "runtime/unwind/exports.h"

static bool is_entry(uintptr_t address)
{
    return address - (uintptr_t)mpi_entries < (uintptr_t)ENTRY_COUNT * ENTRY_SIZE;
}

static void make_entries_indirect(const struct link_map *own)
{
    ElfW(Sym) *symbols = (ElfW(Sym) *)dynamic_table(own, DT_SYMTAB);
    ElfW(Sym) *end = symbols + exports_count(own);
    uintptr_t first_page = page_of((uintptr_t)symbols);
    if (SYS(SYS_mprotect, first_page, (uintptr_t)end - first_page, PROT_READ | PROT_WRITE) != 0)
        return;
    for (ElfW(Sym) *symbol = symbols; symbol < end; symbol++)
        if (is_entry(own->l_addr + symbol->st_value)) {
            symbol->st_value += ENTRY_RESOLVER_OFFSET;
            symbol->st_info = ELF64_ST_INFO(STB_GLOBAL, STT_GNU_IFUNC);
        }
    SYS(SYS_mprotect, first_page, (uintptr_t)end - first_page, PROT_READ);
}

/* The kernel's attempt to write tells whether the slot is among those that the loader has protected. */
static void clear_slot(uintptr_t *slot)
{
    bool is_protected = SYS(SYS_rt_sigpending, slot, sizeof *slot) != 0;
    if (is_protected &&
        SYS(SYS_mprotect, page_of((uintptr_t)slot), ARCH_PAGE_SIZE, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = 0;
    if (is_protected)
        SYS(SYS_mprotect, page_of((uintptr_t)slot), ARCH_PAGE_SIZE, PROT_READ);
}

/* The libraries that the program starts with are bound by now. */
static void unbind_weak_references(const struct link_map *link, const struct link_map *own)
{
    const ElfW(Sym) *symbols = dynamic_table(link, DT_SYMTAB);
    const ElfW(Rela) *relocations = dynamic_table(link, DT_RELA);
    size_t count = relocations ? dynamic_number(link, DT_RELASZ) / sizeof *relocations : 0;
    for (size_t i = dynamic_number(link, DT_RELACOUNT); symbols && i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        uintptr_t *slot = (uintptr_t *)(link->l_addr + relocations[i].r_offset);
        char name[LONGEST_CALL_NAME + 1];
        if (symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
            ARCH_IS_POINTER_RELOCATION(ELF64_R_TYPE(relocations[i].r_info)) && is_entry(*slot) &&
            exports_search(own, entry_name((*slot - (uintptr_t)mpi_entries) / ENTRY_SIZE, name)).count == 0)
            clear_slot(slot);
    }
}

__attribute__((constructor)) static void answer_probes_truly(void)
{
    const struct link_map *own = own_link();
    if (!own)
        return;
    make_entries_indirect(own);
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next)
        unbind_weak_references(link, own);
}
