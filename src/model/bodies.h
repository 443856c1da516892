#ifndef LOCKSTEP_MODEL_BODIES_H
#define LOCKSTEP_MODEL_BODIES_H

#include "model/profile.h"

/* Whether it is no more than an address, or what a compiler made up. */
bool function_is_nameless(const struct function *function);

/* In a stripped binary nothing names an OpenMP body. If one function alone forks it, it goes by that. */
void name_bodies_after_forkers(struct profile *profile);

#endif
