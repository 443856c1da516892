/* What `run` and the launchers saw of the programs that they started. */
#ifndef LOCKSTEP_MODEL_ENDINGS_H
#define LOCKSTEP_MODEL_ENDINGS_H

#include "model/reading.h"

struct watched_ending {
    int64_t end_ns;
    int signal;
    int exit_code;
};

/* False unless a `run` started this process and saw it end. */
bool find_watched_ending(const struct manifest *manifest, const struct process_record *process,
                         struct watched_ending *ending);

/* These add to the reading's launches. */
void add_watched_launches(struct reading *reading, bool has_no_files);
void read_launcher(struct reading *reading, const char *path);

#endif
