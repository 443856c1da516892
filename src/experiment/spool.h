/* A local directory where processes write, and from which their files are copied into the experiment. */
#ifndef LOCKSTEP_EXPERIMENT_SPOOL_H
#define LOCKSTEP_EXPERIMENT_SPOOL_H

#include "util/error.h"
#include "util/memory.h"

/* Makes a directory for this run under `parent`. Its absolute path is allocated; NULL on failure. */
char *spool_create(const char *parent, struct error *error);
bool spool_link(const char *spool, const char *experiment, struct error *error);
/* Where each rank has a `run`, it has a spool too. The second adds those that are not collected yet. */
bool spool_link_for_rank(const char *spool, const char *experiment, struct error *error);
void spool_list_for_ranks(const char *experiment, text_array *spools);

/* Brings the experiment's copies up to date. A spool that is not on this machine has nothing to give. */
bool spool_copy(const char *spool, const char *experiment, struct error *error);
/* Also removes the spool, unless a process still writes there. */
bool spool_collect(const char *spool, const char *experiment, struct error *error);

#endif
