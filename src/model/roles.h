/* What a library is to the user, by its name. */
#ifndef LOCKSTEP_MODEL_ROLES_H
#define LOCKSTEP_MODEL_ROLES_H

#include <stdbool.h>

enum module_role {
    ROLE_USER,
    ROLE_SYSTEM, /* the runtimes of C, C++ and Fortran */
    ROLE_OPENMP,
    ROLE_GPU,
    ROLE_MPI, /* with its bindings and transports */
    ROLE_LOCKSTEP,
    ROLE_MARKER,
};

enum module_role role_of_library(const char *path);

/* Of an OpenMP runtime. */
bool library_is_libgomp(const char *name);
bool library_is_libomp(const char *name);

#endif
