#include "symbols/call_sites.h"

#include <string.h>

#include "symbols/operands.h"

#define LONGEST_CHAIN 3
#define LARGEST_FUNCTION (1 << 20)

/* Under its C name, or that of a Fortran binding. */
static bool is_named(const char *symbol, const char *callee)
{
    const char *rest =
        symbol && strncasecmp(symbol, callee, strlen(callee)) == 0 ? symbol + strlen(callee) : NULL;
    return rest && (rest[strspn(rest, "_")] == '\0' || strncmp(rest, "_f08", strlen("_f08")) == 0);
}

/* Without a callee, any jump to another module will do. */
static void add_jumps(const struct elf_symbols *symbols, uint64_t entry, const char *callee, unsigned depth,
                      address_array *jumps)
{
    struct code_span span = elf_symbols_span(symbols, entry);
    if (span.start != entry || span.is_plt_stub || (callee && is_named(span.symbol, callee)) ||
        span.end - entry > LARGEST_FUNCTION)
        return;
    struct cursor code = binary_bytes_between(symbols->binary, entry, span.end);
    uint64_t address = entry;
    for (struct operand operand; operand_next_jump(&code, &address, &operand);) {
        if (operand.target - span.start < span.end - span.start)
            continue;
        struct code_span target = elf_symbols_span(symbols, operand.target);
        if (target.start == operand.target && (callee ? is_named(target.symbol, callee) : target.is_plt_stub))
            ARRAY_PUSH(*jumps, operand.site);
        else if (depth < LONGEST_CHAIN)
            add_jumps(symbols, operand.target, callee, depth + 1, jumps);
    }
}

address_array find_tail_calls(const struct elf_symbols *symbols, uint64_t last_byte, const char *callee)
{
    address_array jumps = {0};
    uint64_t address = last_byte + 1 - DIRECT_CALL_SIZE;
    struct cursor code = binary_bytes_between(symbols->binary, address, last_byte + 1);
    struct operand operand;
    if (!operand_next(&code, &address, false, &operand) || !operand.is_call)
        return jumps;
    add_jumps(symbols, operand.target, callee, 1, &jumps);
    if (jumps.count == 0 && !is_named(elf_symbols_span(symbols, operand.target).symbol, callee))
        add_jumps(symbols, operand.target, NULL, 1, &jumps);
    return jumps;
}

unsigned count_calls(const struct elf_symbols *symbols, uint64_t start, uint64_t last_byte,
                     const char *callee)
{
    unsigned count = 0;
    struct cursor code = binary_bytes_between(symbols->binary, start, last_byte + 1);
    for (struct operand operand; operand_next(&code, &start, false, &operand);)
        count += operand.is_call && is_named(elf_symbols_span(symbols, operand.target).symbol, callee);
    return count;
}
