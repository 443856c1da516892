#include "symbols/elf_symbols.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/names.h"
#include "util/text.h"

/* Among aliases, the lowest wins: exported, without underscores, current, and short. */
static uint64_t preference_of(const struct elf_symbol *symbol)
{
    const char *name = symbol->name;
    uint64_t old_version = strchr(name, '@') && !strstr(name, "@@");
    return (uint64_t)symbol->local << 60 | strspn(name, "_") % 16 << 50 | old_version << 40 |
           strcspn(name, "@");
}

static void add_symbol(struct elf_symbols *symbols, struct elf_symbol symbol, uint64_t start, uint64_t end)
{
    uint32_t item = ARRAY_PUSH(symbols->symbols, symbol);
    ARRAY_PUSH(symbols->ranges, (struct range){start, end, 0, item});
}

/* Most of the vDSO's exports only jump to a function that has no symbol. */
static void name_jump_target(struct elf_symbols *symbols, struct elf_symbol symbol, uint64_t address)
{
    uint64_t target =
        symbols->binary->instructions->jump_target(binary_bytes(symbols->binary, address), address);
    uint64_t start;
    uint64_t end;
    if (target && binary_unwind_entry(symbols->binary, target, &start, &end) && start == target)
        add_symbol(symbols, symbol, start, end);
}

/* On aarch64 these only mark where code and data begin. */
static bool is_mapping_symbol(const char *name)
{
    return name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (name[2] == '\0' || name[2] == '.');
}

static bool is_of_fortran_runtime(const char *name)
{
    return (name[1] == 'g' && text_starts_with(name, "_gfortran_")) ||
           (name[1] == 'o' && text_starts_with(name, "for_set_reentrancy"));
}

void elf_symbols_load(struct elf_symbols *symbols, const struct binary *binary)
{
    *symbols = (struct elf_symbols){.binary = binary};
    int count = dwfl_module_getsymtab(binary->module);
    ARRAY_RESERVE(symbols->symbols, count > 0 ? (size_t)count : 0);
    ARRAY_RESERVE(symbols->ranges, symbols->symbols.capacity);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        const char *name = dwfl_module_getsym_info(binary->module, i, &entry, &address, &section, NULL, NULL);
        if (!name || !*name || is_mapping_symbol(name))
            continue;
        symbols->uses_fortran |= is_of_fortran_runtime(name);
        int type = GELF_ST_TYPE(entry.st_info);
        if (section == SHN_UNDEF || section == SHN_ABS ||
            (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
            continue;
        struct elf_symbol symbol = {name, entry.st_size > 0, GELF_ST_BIND(entry.st_info) == STB_LOCAL};
        /* A frame lies one byte before its return address, and handlers return to the very start of this. */
        bool ends_handlers = binary->is_vdso && text_starts_with(name, "__kernel_rt_sigreturn");
        add_symbol(symbols, symbol, address - ends_handlers, address + (symbol.sized ? entry.st_size : 1));
        if (binary->is_vdso)
            name_jump_target(symbols, symbol, address);
    }
    ranges_sort(&symbols->ranges);
}

void elf_symbols_free(struct elf_symbols *symbols)
{
    free(symbols->symbols.items);
    free(symbols->ranges.items);
}

static const struct range *best_symbol(const struct elf_symbols *symbols, uint64_t address, bool sized)
{
    const struct range *best = NULL;
    for (const struct range *range = NULL; (range = ranges_next(&symbols->ranges, address, range));) {
        const struct elf_symbol *symbol = &symbols->symbols.items[range->item];
        if (best && range->low != best->low)
            break;
        if (symbol->sized == sized &&
            (!best || preference_of(symbol) < preference_of(&symbols->symbols.items[best->item])))
            best = range;
    }
    return best;
}

static const char *symbol_of_relocation(const struct elf_symbols *symbols, const GElf_Shdr *table,
                                        const GElf_Rela *relocation)
{
    Elf *elf = symbols->binary->elf;
    if (GELF_R_SYM(relocation->r_info) == 0) { /* an indirect function, known by its resolver */
        const struct range *resolver = best_symbol(symbols, (uint64_t)relocation->r_addend, true);
        return resolver ? symbols->symbols.items[resolver->item].name : NULL;
    }
    Elf_Scn *section = elf_getscn(elf, table->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header) ||
        !gelf_getsym(elf_getdata(section, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

/* Linkers list the PLT's relocations in the order of their slots, as a rule. */
static bool guess_relocation(Elf_Data *table, uint64_t slot, GElf_Rela *relocation)
{
    return gelf_getrela(table, 0, relocation) && slot - relocation->r_offset < table->d_size &&
           gelf_getrela(table, (int)((slot - relocation->r_offset) / sizeof slot), relocation) &&
           relocation->r_offset == slot;
}

static bool search_relocation(Elf_Data *table, uint64_t slot, GElf_Rela *relocation)
{
    for (int i = 0; gelf_getrela(table, i, relocation); i++)
        if (relocation->r_offset == slot)
            return true;
    return false;
}

static const char *symbol_in_slot(const struct elf_symbols *symbols, uint64_t slot)
{
    bool (*const finders[])(Elf_Data *, uint64_t, GElf_Rela *) = {guess_relocation, search_relocation};
    GElf_Shdr header;
    GElf_Rela relocation;
    for (size_t i = 0; slot && i < COUNT_OF(finders); i++)
        for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols->binary->elf, section));)
            if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
                finders[i](elf_getdata(section, NULL), slot, &relocation))
                return symbol_of_relocation(symbols, &header, &relocation);
    return NULL;
}

static bool find_plt_stub(const struct elf_symbols *symbols, uint64_t address, struct code_span *span)
{
    Elf *elf = symbols->binary->elf;
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (!name || !text_starts_with(name, ".plt"))
            return false;
        struct plt_stub stub = symbols->binary->instructions->plt_stub(
            binary_bytes(symbols->binary, header.sh_addr), header.sh_addr, header.sh_entsize, address);
        *span = (struct code_span){stub.start, stub.end, symbol_in_slot(symbols, stub.slot), true};
        return true;
    }
    return false;
}

struct code_span elf_symbols_span(const struct elf_symbols *symbols, uint64_t address)
{
    const struct range *symbol = best_symbol(symbols, address, true);
    if (symbol)
        return (struct code_span){symbol->low, symbol->high, symbols->symbols.items[symbol->item].name,
                                  false};
    struct code_span span = {address, address + 1, NULL, false};
    if (find_plt_stub(symbols, address, &span))
        return span;
    /* A label without a size names only the unwind entry that starts at it, and never what follows. */
    binary_unwind_entry(symbols->binary, address, &span.start, &span.end);
    symbol = best_symbol(symbols, span.start, false);
    span.symbol = symbol ? symbols->symbols.items[symbol->item].name : NULL;
    return span;
}

char *elf_symbols_name(const struct elf_symbols *symbols, struct code_span span)
{
    if (!span.symbol)
        return format_text("%s+0x%" PRIx64, symbols->binary->name, span.start);
    AUTO_FREE char *name = name_from_symbol(span.symbol, symbols->uses_fortran);
    return format_text("%s%s%s", symbols->binary->is_vdso && name[0] != '_' ? "__vdso_" : "", name,
                       span.is_plt_stub ? "@plt" : "");
}
