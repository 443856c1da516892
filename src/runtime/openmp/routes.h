/* The hooks of variadic functions are in assembly. Each asks one of these which function to jump to. */
#ifndef LOCKSTEP_RUNTIME_OPENMP_ROUTES_H
#define LOCKSTEP_RUNTIME_OPENMP_ROUTES_H

#include <stdint.h>

typedef void *router(uintptr_t return_address, uintptr_t third_argument);

router route_fork_call, route_doacross_wait, route_doacross_ull_wait;

#endif
