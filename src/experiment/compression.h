/* Replaces each process file that no process can still be writing with a compressed one. */
#ifndef LOCKSTEP_EXPERIMENT_COMPRESSION_H
#define LOCKSTEP_EXPERIMENT_COMPRESSION_H

#include <stdatomic.h>

#include "experiment/manifest.h"

struct compression {
    const struct manifest *manifest;
    text_array paths;
    struct draft *drafts; /* for each path */
    atomic_size_t files_taken, bytes_taken;
};

void compression_begin(struct compression *compression, const char *experiment,
                       const struct manifest *manifest);
void compression_free(struct compression *compression);

/* Does as much of the work as fits in memory, and changes no file. It is optional, and for any number of
   threads at once. */
void compression_draft(struct compression *compression);
/* Counts the files that may still be written. */
bool compression_commit(const struct compression *compression, size_t *in_use, struct error *error);

#endif
