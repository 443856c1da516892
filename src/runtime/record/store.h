/* The process file: a shared mapping, so that what is written survives the process. Whatever adds a block
   must have every signal blocked. */
#ifndef LOCKSTEP_RUNTIME_RECORD_STORE_H
#define LOCKSTEP_RUNTIME_RECORD_STORE_H

#include <stdbool.h>

#include "format/records.h"

/* Creates this image's file. In a forked child it first lets go of the parent's. */
bool store_open(const char *directory, const struct process_record *process);
/* For a forked child that gets no file of its own. */
void store_abandon(void);
/* Before either, for a child that may still write through pointers into its parent's file. */
void store_leave_stand_ins(void);

bool store_is_open(void);
/* Without a file this is a record in memory. */
struct status_record *store_status(void);
uint64_t store_time_ns(uint64_t monotonic_ns);
/* The size that the disk and `ulimit -f` would let the file reach, as of its last growth. */
uint64_t store_room(void);

/* These return NULL or false when the file cannot grow; the caller counts the loss. */
struct block_header *store_add_block(enum block_kind kind, uint32_t thread, uint32_t sequence,
                                     size_t capacity);
struct block_header *store_add_flagged_block(enum block_kind kind, unsigned flags, uint32_t thread,
                                             uint32_t sequence, size_t capacity);
bool store_add_record(enum block_kind kind, const void *fixed, size_t size, const char *text);
bool store_add_record_with(enum block_kind kind, const void *fixed, size_t size, const void *rest,
                           size_t rest_size);
/* Returns the copy in the file, which may be changed in place for the rest of the image's life. */
void *store_add_live_record(enum block_kind kind, uint32_t thread, const void *fixed, size_t size,
                            const char *text);

/* Publishes the `size` bytes that were written after the block's used part. */
void block_commit(struct block_header *block, size_t size);
/* Gives back the memory behind a block that is full, along with later ones. */
void block_retire(struct block_header *block);

/* `block` may be NULL. */
static inline bool block_has_room(const struct block_header *block, size_t size)
{
    return block && block->capacity - block_fill_used(block->fill) >= size;
}

static inline uint8_t *block_free_space(struct block_header *block)
{
    return (uint8_t *)(block + 1) + block_fill_used(block->fill);
}

void store_count_loss(uint64_t cpu_ns);

#endif
