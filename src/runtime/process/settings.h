/* Reads what `lockstep run` has put into the environment. */
#ifndef LOCKSTEP_RUNTIME_PROCESS_SETTINGS_H
#define LOCKSTEP_RUNTIME_PROCESS_SETTINGS_H

#include <limits.h>
#include <stdbool.h>

#include "format/settings.h"

/* False if there is nothing to record. */
bool settings_read(char *const *environment, struct settings *settings, char directory[PATH_MAX]);
/* Moves the times to this process's CLOCK_MONOTONIC, once the clocks work. */
void settings_localize(struct settings *settings);

#endif
