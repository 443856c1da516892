/* The experiment as a directory: making, finding and listing it. Returned paths are allocated. */
#ifndef LOCKSTEP_EXPERIMENT_DIRECTORY_H
#define LOCKSTEP_EXPERIMENT_DIRECTORY_H

#include "experiment/manifest.h"

#define PROCESSES_FOLDER "processes"
#define SYMBOLS_FOLDER "symbols"
#define DERIVED_FOLDER "derived"
#define DERIVED_SUFFIX ".result"
/* Of what the ranks of `analyze` hand each other there. */
#define EXCHANGE_SUFFIX ".part"
#define EXPERIMENT_SUFFIX ".lockstep"
/* The options of `collect` that er_print needs to know. */
#define NOTES_NAME "notes"
/* A folder that stands in an experiment while one of a job's ranks sets it up. */
#define TURN_NAME "turn.tmp"

bool experiment_create(const char *path, bool replace, struct error *error);
/* PROGRAM.N.lockstep in the current directory. NULL on failure. */
char *experiment_create_numbered(const char *program, struct error *error);
/* Of the names PREFIX N SUFFIX, where the prefix may have a directory; 0 if there are none. */
unsigned long experiment_highest_number(const char *prefix, const char *suffix);
/* Removes only files that Lockstep writes. */
void experiment_empty(const char *path);

bool experiment_check(const char *path, struct error *error);
bool experiment_is_being_recorded(const char *path);
/* In the current directory. NULL if there is none. */
char *experiment_find_newest(struct error *error);

/* A file that is still in the spool is newer than its copy, and stands for it. */
void experiment_list_process_files(const char *path, const char *spool, text_array *paths);

#endif
