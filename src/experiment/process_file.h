/* Reads the blocks of a process file: raw or finalized, damaged, or still being written. */
#ifndef LOCKSTEP_EXPERIMENT_PROCESS_FILE_H
#define LOCKSTEP_EXPERIMENT_PROCESS_FILE_H

#include <stdio.h>

#include "format/records.h"
#include "util/error.h"
#include "util/memory.h"

struct block {
    struct block_header header;
    uint64_t offset; /* of the payload */
};

typedef ARRAY(struct block) block_array;

enum writer_state { WRITER_GONE, WRITER_RUNNING, WRITER_UNKNOWN };

struct process_file {
    const char *path; /* the caller's */
    int descriptor;
    uint64_t size;
    enum writer_state writer;
    bool finalized;
    bool truncated;
    uint32_t damaged_places; /* grows as blocks are read */
    block_array blocks;
    struct read_ahead *read_ahead; /* or NULL */

    /* All zeros where the file lacks them. */
    struct process_record process;
    struct status_record status;
};

enum open_result { FILE_OPENED, FILE_UNREADABLE, FILE_TOO_NEW };

enum open_result process_file_open(struct process_file *file, const char *path, struct error *error);
void process_file_close(struct process_file *file);

/* A block that the end of the file cuts gives what there is of it. */
bool process_file_read(struct process_file *file, const struct block *block, byte_array *payload);
/* For a file that is no longer open. False also if the block has changed since. */
bool process_file_read_again(const char *path, const struct block *block, byte_array *payload);
/* For a block that starts with a record of `size` bytes. `text`, unless NULL, gets a copy of the rest. */
bool process_file_read_record(struct process_file *file, const struct block *block, void *record, size_t size,
                              char **text);

/* Writes a compressed file that reads the same. False if this one turns out to be damaged. */
bool process_file_pack(struct process_file *file, FILE *out);

#endif
