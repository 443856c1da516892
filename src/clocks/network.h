/* All bounds at once, as a system of difference constraints. Each end of a bound is a knot of its clock's
   correction, and the question is how far each knot can move. */
#ifndef LOCKSTEP_CLOCKS_NETWORK_H
#define LOCKSTEP_CLOCKS_NETWORK_H

#include "clocks/bounds.h"
#include "clocks/correction.h"

#define UNKNOWN_ERROR (-1)

struct aligned_clock {
    knot_array correction;
    uint32_t root;    /* the clock that it is aligned to, which may be itself */
    double doubt;     /* by how much the slope of its correction may be wrong */
    int64_t error_ns; /* against the root, when it communicates; or UNKNOWN_ERROR */
};

/* Gives each clock its knots, with nothing added. The span must hold every time strictly. */
struct network *network_make(struct aligned_clock *clocks, size_t count, const bound_array *bounds,
                             struct interval span);
void network_free(struct network *network);

/* Moves knots until no bound goes backwards. Returns how much that may have changed a slope, or infinity if
   the bounds contradict each other. */
double network_mend(struct network *network);
/* Sets the errors, once no bound goes backwards. */
void network_measure(struct network *network);

#endif
