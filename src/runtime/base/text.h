/* The runtime shares its string helpers with the other code that must do without libc. */
#ifndef LOCKSTEP_RUNTIME_BASE_TEXT_H
#define LOCKSTEP_RUNTIME_BASE_TEXT_H

#include "kernel/text.h"

#endif
