/* Tells whether a binary has an OpenMP runtime in it, and does not merely use one. */
#ifndef LOCKSTEP_SYMBOLS_OPENMP_RUNTIME_H
#define LOCKSTEP_SYMBOLS_OPENMP_RUNTIME_H

#include "symbols/elf_symbols.h"

bool holds_openmp_runtime(const struct elf_symbols *symbols);
/* For a runtime of any make. A program that only has stand-ins for OpenMP has far more besides. */
bool is_openmp_runtime(const struct elf_symbols *symbols);

#endif
