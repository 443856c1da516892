/* Aligns clocks by what a program's communication says of them, going over it as often as that takes. */
#ifndef LOCKSTEP_CLOCKS_EVIDENCE_H
#define LOCKSTEP_CLOCKS_EVIDENCE_H

#include "clocks/solver.h"

#define NOT_AWAITED INT64_MIN

/* Of a collective call that nobody leaves before all that are awaited have entered. */
struct attendance {
    uint32_t clock;
    int64_t entered_ns; /* or NOT_AWAITED */
    int64_t left_ns;
};

struct evidence;
void evidence_add_message(struct evidence *evidence, struct bound message);
/* Some members may be missing. A meeting that is only presumed to hold them back, as MPI_Init is, is passed
   over if it does not suit the rest. */
void evidence_add_meeting(struct evidence *evidence, const struct attendance *members, size_t count,
                          bool is_presumed);

/* Adds all evidence, and the same each time. */
typedef void evidence_source(struct evidence *evidence, void *context);

/* Evidence from outside the span is left out. */
struct alignment align_clocks(size_t count, struct interval span, evidence_source *source, void *context);

#endif
