/* Tells whether a binary has an OpenMP runtime in it, and does not merely use one. */
#ifndef LOCKSTEP_SYMBOLS_OPENMP_RUNTIME_H
#define LOCKSTEP_SYMBOLS_OPENMP_RUNTIME_H

#include "symbols/elf_symbols.h"

bool holds_openmp_runtime(const struct elf_symbols *symbols);

#endif
