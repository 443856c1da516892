#include "runtime/unwind/rule.h"

#include <string.h>

#define WORD ((int64_t)sizeof(uintptr_t))
#define RULE_OF_FRAME(words) ((uint64_t)(((words) + 1) * WORD) << RULE_REGISTER_BITS | REGISTER_SP)
#define RULE_FRAMELESS RULE_OF_FRAME(0)

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
    static const uint8_t context_index[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers->values[number] = (uintptr_t)context->uc_mcontext.gregs[context_index[number]];
    registers->known = (1u << REGISTER_COUNT) - 1;
    registers->saved = 0;
}

void rule_mend_row(struct cfi_row *row)
{
    (void)row;
}

uint64_t rule_from_row(const struct cfi_row *row)
{
    const struct recovery *return_address = &row->registers[REGISTER_PC];
    if (return_address->kind == RECOVER_UNDEFINED)
        return RULE_OUTERMOST;
    if (row->cfa_expression.kind != RECOVER_SAME || row->cfa_register >= REGISTER_PC ||
        row->cfa_offset <= 0 || row->cfa_offset >> RULE_OFFSET_BITS ||
        return_address->kind != RECOVER_AT_OFFSET || return_address->operand != -WORD)
        return RULE_COMPLEX;

    uint64_t rule = (uint64_t)row->cfa_offset << RULE_REGISTER_BITS | row->cfa_register;
    uint32_t packed = 1u << REGISTER_PC;
    for (unsigned i = 0; i < sizeof preserved_registers; i++) {
        const struct recovery *recovery = &row->registers[preserved_registers[i]];
        int64_t slot = -(recovery->operand / WORD);
        if (recovery->kind != RECOVER_AT_OFFSET || recovery->operand % WORD || slot <= 0 ||
            slot >> RULE_SLOT_BITS)
            continue;
        rule |= (uint64_t)slot << (RULE_REGISTER_BITS + RULE_OFFSET_BITS + i * RULE_SLOT_BITS);
        packed |= 1u << preserved_registers[i];
    }
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (!(packed >> number & 1) && row->registers[number].kind != RECOVER_SAME)
            return RULE_COMPLEX;
    return rule;
}

static bool code_is(uintptr_t address, struct address_range code, const char *bytes)
{
    size_t size = strlen(bytes);
    return range_holds(code, address) && size <= code.high - address &&
           memcmp((void *)address, bytes, size) == 0;
}

uint64_t rule_from_code(uintptr_t address, struct address_range code)
{
    /* A library's _fini: sub $8,%rsp; add $8,%rsp; ret. The loader jumps there, so no call would fit. */
    for (uintptr_t instruction = 0; instruction < 3; instruction++)
        if (code_is(address - 4 * instruction, code, "\x48\x83\xec\x08\x48\x83\xc4\x08\xc3"))
            return RULE_OF_FRAME(instruction == 1);
    /* glibc ends the entry of clone before its system call, and some linkers give the PLT none. */
    bool returns_from_clone = code_is(address - 2, code, "\x0f\x05\x48\x85\xc0\x7c");
    bool jumps_through_table = code_is(address, code, "\xff\x25") || code_is(address, code, "\xf2\xff\x25");
    bool enters_function = code_is(address, code, "\xf3\x0f\x1e\xfa");

    return returns_from_clone || jumps_through_table || enters_function ? RULE_FRAMELESS : RULE_NO_ENTRY;
}
