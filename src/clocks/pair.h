/* Fits one clock to another, from the bounds between the two. */
#ifndef LOCKSTEP_CLOCKS_PAIR_H
#define LOCKSTEP_CLOCKS_PAIR_H

#include "clocks/bounds.h"
#include "clocks/correction.h"

/* The most by which the rates of two sound clocks differ. */
#define USUAL_DRIFT 500e-6
/* Only a clock that is being slewed gets near this. */
#define STEEPEST_DRIFT 0.1
/* A fit keeps this far from a bound if it can, since no message takes no time. */
#define USUAL_LATENCY_NS 50000

struct line {
    double added_ns; /* at time 0 */
    double slope;
};

struct pair_fit {
    knot_array correction; /* gives the other clock's time */
    double width_ns;       /* about how much room the bounds leave; infinite if they all go one way */
    double doubt;          /* by how much its slope may be wrong */
    double steepness;      /* of its steepest part */
    bool is_straight;
};

/* Where the bounds leave much room, it stays as near to `guess` as they allow. */
struct pair_fit pair_fit(const struct bound *bounds, size_t count, uint32_t clock, struct line guess,
                         struct interval span);

#endif
