/* What the tracer can tell a sample, from the signal handler. */
#ifndef LOCKSTEP_RUNTIME_TRACE_SAMPLE_STATE_H
#define LOCKSTEP_RUNTIME_TRACE_SAMPLE_STATE_H

#include "runtime/record/sample_log.h"
#include "runtime/trace/tracer.h"

/* The stack pointer, unless 0, also shows a wait that the program has jumped out of. */
struct sample_state sample_state_of(struct tracer *tracer, uintptr_t stack_pointer);

/* Continues a worker's stack with those that forked its region. */
void sample_put_under_fork(const struct tracer *tracer, struct stack *stack);

/* Puts the call in place of its wrapper's frame, since the library may have left its own by a tail call. */
void sample_name_mpi_call(const struct tracer *tracer, struct stack *stack);

#endif
