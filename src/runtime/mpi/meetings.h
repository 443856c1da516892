/* What all calls have in common that every member of a communicator makes. */
#ifndef LOCKSTEP_RUNTIME_MPI_MEETINGS_H
#define LOCKSTEP_RUNTIME_MPI_MEETINGS_H

#include "runtime/mpi/call.h"

/* Performs the call as the communicator's next meeting, and says whether it succeeded. If `*communicator` is
   NULL and the call has one, it is examined afterwards. */
bool meeting_succeeds(struct mpi_call *call, struct communicator **communicator);

/* The call, which is over, was the first meeting of the communicator that it made. That may be NULL. */
void meeting_add_past(const struct mpi_call *call, const struct communicator *communicator);

#endif
