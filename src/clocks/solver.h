/* From bounds to corrections: fits each clock to a neighbour along a tree, and then mends the rest. */
#ifndef LOCKSTEP_CLOCKS_SOLVER_H
#define LOCKSTEP_CLOCKS_SOLVER_H

#include "clocks/guesses.h"
#include "clocks/network.h"

struct alignment {
    struct aligned_clock *clocks; /* of those that communicate, the first is the root */
    size_t count;
    double strain;    /* the steepest slope that it took; infinite if the bounds contradict each other */
    bool is_straight; /* every correction is one line, with a margin to every bound */
    uint64_t backward_messages;
};

/* It reorders the bounds. The span must hold every time strictly. */
struct alignment solve_clocks(size_t count, bound_array *bounds, const struct guesses *guesses,
                              struct interval span);
/* For more bounds than the old one had. It changes little, so that little else starts to go backwards. */
struct alignment mend_clocks(const struct alignment *old, const bound_array *bounds, struct interval span);
void alignment_free(struct alignment *alignment);

#endif
