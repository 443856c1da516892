#include "runtime/mpi/signatures.h"

struct signature signatures[CALL_COUNT - FIRST_MPI_CALL];

#define ROW(name, family, has_large_counts, ...) {FAMILY_##family, has_large_counts, {__VA_ARGS__}},
static const struct row {
    uint8_t family;
    bool has_large_counts;
    uint8_t roles[MOST_ARGUMENTS];
} rows[] = {MPI_CALLS(ROW)};

void signatures_fill_in(void)
{
    for (unsigned call = 0; call < CALL_COUNT - FIRST_MPI_CALL; call++) {
        const struct row *row = &rows[call];
        struct signature *signature = &signatures[call];
        *signature = (struct signature){row->family, .has_large_counts = row->has_large_counts};
        while (signature->length < MOST_ARGUMENTS && row->roles[signature->length] != NO_ROLE) {
            uint8_t role = row->roles[signature->length++];
            signature->positions[role] = signature->length;
        }
        signature->is_poll = signature->positions[FLAG] || FIRST_MPI_CALL + call == CALL_MPI_Testsome;
    }
}
