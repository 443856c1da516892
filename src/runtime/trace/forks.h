/* A signal handler can fork while it interrupts the tracer, and the child can return into it. That code then
   needs the memory that it was using, so such a child gets stand-ins, and is not traced. */
#ifndef LOCKSTEP_RUNTIME_TRACE_FORKS_H
#define LOCKSTEP_RUNTIME_TRACE_FORKS_H

#include <stdbool.h>

void tracing_before_fork(void);
/* In the child, before it has a file of its own. Returns whether it may be traced. */
bool tracing_after_fork(void);

#endif
