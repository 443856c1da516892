/* Function names as their authors wrote them. Results are allocated. */
#ifndef LOCKSTEP_SYMBOLS_NAMES_H
#define LOCKSTEP_SYMBOLS_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Demangles C++ and Fortran, and drops what compilers add for clones, cold parts and outlined bodies.
   Only with `fortran` is a trailing underscore taken to be the compiler's. */
char *name_from_symbol(const char *symbol, bool fortran);

/* Whether the symbol is that of an OpenMP construct's body, or of a helper that the compiler made for one. */
bool name_is_outlined(const char *symbol);
/* Whether it is, and does not tell the function that holds the construct. Such a symbol is its own name. */
bool name_hides_container(const char *symbol);

/* Whether the function is one of an OpenMP runtime's own. Names that a program could well use are not. */
bool name_is_openmp_runtime(const char *name);

/* Folds template arguments, innermost first, and then parameters, until the name has at most `length` bytes
   or nothing is left to fold. */
char *name_shorten(const char *name, size_t length);

/* Without template arguments and parameters. */
char *name_bare(const char *name);

#endif
