/* Reads the addresses that instructions name. */
#ifndef LOCKSTEP_SYMBOLS_OPERANDS_H
#define LOCKSTEP_SYMBOLS_OPERANDS_H

#include "format/varint.h"

#define DIRECT_CALL_SIZE 5

struct operand {
    uint64_t site;
    uint64_t target;
    bool is_call; /* or a jump; otherwise the address is taken */
};

/* Finds the next bytes that could be such an instruction, and moves `code` and its `address` one byte past
   their start. Only code that is `fixed` in memory holds addresses as constants. */
bool operand_next(struct cursor *code, uint64_t *address, bool fixed, struct operand *operand);

/* The same for jumps alone, short and conditional ones too. */
bool operand_next_jump(struct cursor *code, uint64_t *address, struct operand *operand);

/* Whether some bytes could be a jump through a pointer. */
bool has_indirect_jump(struct cursor code);

/* `code` starts at an operand's site. If that puts the address aside, as is done ahead of a loop, this gives
   the instruction that passes it on to a call, and otherwise `site`. */
uint64_t operand_use(struct cursor code, uint64_t site);

#endif
