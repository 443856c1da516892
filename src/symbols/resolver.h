/* Fills a symbol table from a binary. */
#ifndef LOCKSTEP_SYMBOLS_RESOLVER_H
#define LOCKSTEP_SYMBOLS_RESOLVER_H

#include "symbols/dwarf_index.h"
#include "symbols/elf_symbols.h"
#include "symbols/line_tables.h"
#include "symbols/references.h"
#include "symbols/table.h"

struct resolver {
    struct symbol_table *table;
    struct elf_symbols symbols;
    struct dwarf_index *index; /* NULL without debug information */
    uint64_t dwarf_bias;
    die_array chain;
    struct map function_by_origin;
    struct map function_by_start;
    struct map container_by_entry;
    struct references references;
    struct line_tables lines;
    ARRAY(bool) awaits_symbol; /* for each function */
};

/* The table starts empty. Both it and the binary must outlive the resolver. */
void resolver_begin(struct resolver *resolver, const struct binary *binary, bool use_debug_information,
                    struct symbol_table *table);
void resolver_end(struct resolver *resolver);

/* Offsets must rise. */
const struct table_address *resolver_add(struct resolver *resolver, uint64_t offset);

#endif
