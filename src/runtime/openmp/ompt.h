#ifndef LOCKSTEP_RUNTIME_OPENMP_OMPT_H
#define LOCKSTEP_RUNTIME_OPENMP_OMPT_H

#include <stdint.h>

/* The outlined function of the region that this thread is about to fork through libomp. OMPT gives only a
   return address, which after a tail call lies in the wrong function. */
extern __thread uintptr_t ompt_next_body __attribute__((tls_model("initial-exec")));
/* Likewise for a task. */
extern __thread uintptr_t ompt_next_task __attribute__((tls_model("initial-exec")));

#endif
