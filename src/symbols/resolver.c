#include "symbols/resolver.h"

#include <dwarf.h>
#include <string.h>

#include "format/calls.h"
#include "symbols/call_sites.h"
#include "symbols/dwarf_names.h"
#include "symbols/fortran_lines.h"
#include "symbols/names.h"
#include "symbols/openmp_runtime.h"
#include "symbols/sources.h"

#define DEEPEST_CONSTRUCT 32

/* What the binary says of one address. */
struct code {
    struct code_span span;
    Dwarf_Die unit;
    die_array *chain; /* the functions from the outermost inwards; empty without debug information */
    bool in_unit;
    bool outlined; /* the outermost one is */
};

void resolver_begin(struct resolver *resolver, const struct binary *binary, bool use_debug_information,
                    struct symbol_table *table)
{
    *resolver = (struct resolver){.table = table};
    elf_symbols_load(&resolver->symbols, binary);
    Dwarf *dwarf = use_debug_information ? binary_dwarf(binary, &resolver->dwarf_bias) : NULL;
    resolver->index = dwarf ? dwarf_index_create(dwarf) : NULL;
    *table =
        (struct symbol_table){.has_debug_information = dwarf != NULL, .binary_mtime_ns = binary->mtime_ns};
    table->holds_openmp_runtime = holds_openmp_runtime(&resolver->symbols);
    table->is_openmp_runtime = !table->holds_openmp_runtime && is_openmp_runtime(&resolver->symbols);
    text_pool_add(&table->texts, "");
    references_begin(&resolver->references, binary, resolver->dwarf_bias);
    line_tables_begin(&resolver->lines, dwarf, &table->texts);
}

void resolver_end(struct resolver *resolver)
{
    elf_symbols_free(&resolver->symbols);
    if (resolver->index)
        dwarf_index_free(resolver->index);
    map_free(&resolver->function_by_origin);
    map_free(&resolver->function_by_start);
    map_free(&resolver->container_by_entry);
    references_end(&resolver->references);
    line_tables_end(&resolver->lines);
    free(resolver->chain.items);
    free(resolver->awaits_symbol.items);
}

static uint32_t number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
    return (uint32_t)number;
}

static uint32_t add_function(struct resolver *resolver, struct table_function function, bool awaits_symbol)
{
    ARRAY_PUSH(resolver->awaits_symbol, awaits_symbol);
    return ARRAY_PUSH(resolver->table->functions, function);
}

static uint32_t add_span_name(struct resolver *resolver, struct code_span span)
{
    AUTO_FREE char *name = elf_symbols_name(&resolver->symbols, span);
    return text_pool_add(&resolver->table->texts, name);
}

static uint32_t function_of_span(struct resolver *resolver, struct code_span span)
{
    uint32_t fresh = (uint32_t)resolver->table->functions.count;
    uint32_t function = map_intern(&resolver->function_by_start, span.start, 0, fresh);
    if (function == fresh)
        add_function(resolver, (struct table_function){.name = add_span_name(resolver, span)}, false);
    return function;
}

static uint32_t function_of_die(struct resolver *resolver, Dwarf_Die die)
{
    Dwarf_Die origin = dwarf_function_origin(resolver->index, die);
    uint32_t fresh = (uint32_t)resolver->table->functions.count;
    uint32_t function = map_intern(&resolver->function_by_origin, (uintptr_t)origin.addr, 0, fresh);
    if (function != fresh)
        return function;
    bool prefer_symbol;
    AUTO_FREE char *name = dwarf_function_name(resolver->index, &origin, &prefer_symbol);
    struct table_function described = {.name =
                                           text_pool_add(&resolver->table->texts, name ? name : "{unnamed}")};
    described.file = line_tables_file(&resolver->lines, &origin, DW_AT_decl_file);
    described.line = number_attribute(&origin, DW_AT_decl_line);
    described.flags = dwarf_hasattr_integrate(&origin, DW_AT_external) ? 0 : FUNCTION_LOCAL;
    return add_function(resolver, described, prefer_symbol);
}

static void improve_name(struct resolver *resolver, uint32_t function, struct code_span span)
{
    if (!resolver->awaits_symbol.items[function] || !span.symbol || name_hides_container(span.symbol))
        return;
    resolver->table->functions.items[function].name = add_span_name(resolver, span);
    resolver->awaits_symbol.items[function] = false;
}

/* Where the function has a cold part, its first range is the other one. */
static uint64_t entry_of(const struct resolver *resolver, const struct code *code)
{
    Dwarf_Addr base;
    Dwarf_Addr low;
    Dwarf_Addr high;
    return code->chain->count && dwarf_ranges(&code->chain->items[0], 0, &base, &low, &high) > 0
               ? low + resolver->dwarf_bias
               : code->span.start;
}

static struct code code_at(struct resolver *resolver, uint64_t offset, die_array *chain)
{
    struct code code = {.span = elf_symbols_span(&resolver->symbols, offset), .chain = chain};
    code.in_unit = resolver->index &&
                   dwarf_index_find(resolver->index, offset - resolver->dwarf_bias, &code.unit, chain);
    code.outlined = (code.span.symbol && name_is_outlined(code.span.symbol)) ||
                    (chain->count && dwarf_function_is_outlined(&chain->items[0]));
    return code;
}

static uint32_t function_at_level(struct resolver *resolver, struct code *code, size_t level,
                                  unsigned nesting);

static bool has_name(const char *symbol, const char *name)
{
    AUTO_FREE char *own = symbol ? name_from_symbol(symbol, false) : NULL;
    return own && strcmp(own, name) == 0;
}

/* The innermost of the user's functions that the body's symbol allows, or NO_INDEX. With GCC's -g1, the
   debug information misplaces inlined calls or leaves them out. */
static uint32_t level_of_container(const struct code *body, const struct code *user)
{
    uint32_t level = user->chain->count ? (uint32_t)user->chain->count - 1 : 0;
    if (!body->span.symbol || name_hides_container(body->span.symbol))
        return level;
    AUTO_FREE char *name = name_from_symbol(body->span.symbol, false);
    while (level > 0 && !has_name(dwarf_function_symbol(&user->chain->items[level]), name))
        level--;
    return level > 0 || has_name(user->span.symbol, name) ? level : NO_INDEX;
}

/* Clang declares a body outside its container, and a line alone cannot tell a template's instances apart,
   or a function from a lambda in it. But only the container refers to the body. */
static uint32_t find_container(struct resolver *resolver, struct code *body, uint64_t entry, unsigned nesting)
{
    uint64_t bias = resolver->dwarf_bias;
    uint64_t site = references_find(&resolver->references, &body->unit, entry);
    if (site == 0)
        return NO_INDEX;
    die_array chain = {0};
    struct code user = code_at(resolver, site, &chain);
    if (chain.count) {
        /* An inlined container's reference may be moved out of it. Its call of the runtime is not. */
        uint32_t line;
        uint32_t file = line_tables_find_opening(&resolver->lines, &body->unit, entry - bias, &line);
        site = references_use(&resolver->references, site, user.span.end);
        site = line_tables_seek(&resolver->lines, &user.unit, site - bias, user.span.end - bias, file, line);
        user = code_at(resolver, site + bias, &chain);
    }
    uint32_t level = level_of_container(body, &user);
    uint32_t container =
        level == NO_INDEX ? NO_INDEX : function_at_level(resolver, &user, level, nesting + 1);
    free(chain.items);
    return container;
}

/* NO_INDEX unless this is an outlined body whose declaration does not lead to its container, and code
   does. */
static uint32_t container_of(struct resolver *resolver, struct code *code, unsigned nesting)
{
    if (!code->outlined || !code->in_unit || nesting == DEEPEST_CONSTRUCT)
        return NO_INDEX;
    if (code->chain->count && dwarf_function_is_outlined(&code->chain->items[0])) {
        Dwarf_Die origin = dwarf_function_origin(resolver->index, code->chain->items[0]);
        if (!dwarf_function_is_outlined(&origin))
            return NO_INDEX;
    }
    uint64_t entry = entry_of(resolver, code);
    uint32_t container = map_find(&resolver->container_by_entry, entry, 0);
    if (container == NO_INDEX && (container = find_container(resolver, code, entry, nesting)) != NO_INDEX)
        map_intern(&resolver->container_by_entry, entry, 0, container);
    return container;
}

static uint32_t function_at_level(struct resolver *resolver, struct code *code, size_t level,
                                  unsigned nesting)
{
    /* Only its container, or another part of that, can have inlined a body. */
    while (level > 0 && dwarf_function_is_outlined(&code->chain->items[level]))
        level--;
    if (level > 0)
        return function_of_die(resolver, code->chain->items[level]);
    uint32_t function = container_of(resolver, code, nesting);
    if (function != NO_INDEX)
        return function;
    function = code->chain->count ? function_of_die(resolver, code->chain->items[0])
                                  : function_of_span(resolver, code->span);
    improve_name(resolver, function, code->span);
    return function;
}

static struct code add_frames(struct resolver *resolver, uint64_t offset)
{
    struct symbol_table *table = resolver->table;
    die_array *chain = &resolver->chain;
    uint64_t address = offset - resolver->dwarf_bias;
    struct code code = code_at(resolver, offset, chain);
    /* The entry of a body stands for its construct, whatever was inlined there. */
    bool is_construct = code.outlined && offset == entry_of(resolver, &code);
    size_t depth = chain->count && !is_construct ? chain->count : 1;
    for (size_t i = 0; i < depth; i++) {
        struct table_frame frame = {.function = function_at_level(resolver, &code, i, 0)};
        frame.outlined = i == 0 ? code.outlined : dwarf_function_is_outlined(&chain->items[i]);
        if (i + 1 < depth) {
            frame.file = line_tables_file(&resolver->lines, &chain->items[i + 1], DW_AT_call_file);
            frame.line = number_attribute(&chain->items[i + 1], DW_AT_call_line);
        } else if (code.in_unit) {
            frame.file = is_construct
                             ? line_tables_find_opening(&resolver->lines, &code.unit, address, &frame.line)
                             : line_tables_find(&resolver->lines, &code.unit, address, &frame.line);
        }
        ARRAY_PUSH(table->frames, frame);
    }
    return code;
}

static struct table_frame *last_frame(const struct resolver *resolver)
{
    return &resolver->table->frames.items[resolver->table->frames.count - 1];
}

static unsigned call_size(const struct resolver *resolver)
{
    return resolver->symbols.binary->instructions->direct_call_size;
}

static void mend_fortran_line(struct resolver *resolver, struct code *code, uint64_t offset,
                              const char *callee)
{
    struct table_frame *frame = last_frame(resolver);
    uint64_t bias = resolver->dwarf_bias;
    struct source_text source;
    struct error ignored;
    if (!code->in_unit || frame->line == 0 || !dwarf_unit_is_fortran(&code->unit) ||
        count_calls(&resolver->symbols, offset + 1 - call_size(resolver), offset, callee) == 0 ||
        !source_read_from_disk(text_pool_get(&resolver->table->texts, frame->file),
                               resolver->table->binary_mtime_ns, &source, &ignored))
        return;
    struct line_neighbours lines = line_tables_find_neighbours(
        &resolver->lines, &code->unit, offset - bias, code->span.start - bias, code->span.end - bias);
    unsigned calls = count_calls(&resolver->symbols, lines.own_start + bias, offset - 1, callee);
    uint32_t first_line = resolver->table->functions.items[frame->function].line;
    if (!source.newer_than_binary)
        frame->line = fortran_line_of_call(
            source.text, callee,
            (struct claimed_call){frame->line, first_line, lines.before, lines.after, calls});
    free(source.text);
}

/* The function that jumped goes on the stack as though it were inlined. Of several jumps, only what they
   share is known. */
static void add_tail_caller(struct resolver *resolver, const address_array *jumps, const char *callee)
{
    struct symbol_table *table = resolver->table;
    size_t first = table->frames.count;
    struct code code = add_frames(resolver, jumps->items[0]);
    mend_fortran_line(resolver, &code, jumps->items[0] + call_size(resolver) - 1, callee);
    size_t shared = table->frames.count;
    for (size_t i = 1; i < jumps->count && shared > first; i++) {
        add_frames(resolver, jumps->items[i]);
        struct table_frame *own = &table->frames.items[shared - 1];
        if (own->function != last_frame(resolver)->function)
            shared = first;
        else if (own->line != last_frame(resolver)->line)
            own->line = 0;
        table->frames.count = shared;
    }
}

const struct table_address *resolver_add(struct resolver *resolver, uint64_t offset)
{
    struct symbol_table *table = resolver->table;
    uint32_t first_frame = (uint32_t)table->frames.count;
    struct code code = add_frames(resolver, PLAIN_OFFSET(offset));
    enum call call = offset >> PLAIN_OFFSET_BITS;
    if (call_is_hooked(call)) {
        address_array jumps = find_tail_calls(&resolver->symbols, PLAIN_OFFSET(offset), call_name(call));
        if (jumps.count > 0)
            add_tail_caller(resolver, &jumps, call_name(call));
        else if (call_is_mpi(call))
            mend_fortran_line(resolver, &code, PLAIN_OFFSET(offset), call_name(call));
        free(jumps.items);
    }
    uint32_t added =
        ARRAY_PUSH(table->addresses,
                   (struct table_address){offset, first_frame, (uint32_t)table->frames.count - first_frame});
    return &table->addresses.items[added];
}
