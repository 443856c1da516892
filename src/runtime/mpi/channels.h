/* The channels of format/mpi.h. */
#ifndef LOCKSTEP_RUNTIME_MPI_CHANNELS_H
#define LOCKSTEP_RUNTIME_MPI_CHANNELS_H

#include "runtime/mpi/world.h"

/* A window or an open file is one too. It lasts as long as the process. */
struct communicator {
    struct entry entry; /* its key is the identity that all members agree on */
    struct channel *meetings;
    mpi_word peers; /* the group that its ranks refer to */
    int rank;
    int size;
    int peer_count;
    bool is_inter;
    bool owns_peers;
};

struct channel {
    struct entry entry;
    struct channel_record *record;
    struct communicator *communicator;
    struct request *newest_posted; /* of the receives that are not complete */
    uint64_t posted_bias; /* their numbers are this much too high, so that all can be lowered at once */
    uint32_t id;
    uint32_t told_epoch; /* that of the event log which had its last fact */
    uint64_t told_number;
    uint64_t told_bytes;
    struct site_record *counting_site; /* of its last message, for that size and that thread */
    uint64_t counted_bytes;
    const struct awaiting_record *counting_thread;
    bool is_shared;
    bool is_wild;
};

/* A message or meeting. */
struct transfer {
    struct channel *channel; /* NULL if there is none, as with MPI_PROC_NULL */
    uint64_t number;
    uint64_t bytes;
    int tag;
};

/* Field by field, as they were written. */
static inline void transfer_copy(struct transfer *to, const struct transfer *from)
{
    to->channel = from->channel;
    to->number = from->number;
    to->bytes = from->bytes;
    to->tag = from->tag;
}

static inline uint64_t channel_key(enum channel_kind kind, int peer, int tag)
{
    return (uint64_t)(uint32_t)tag << 32 | (uint32_t)peer << 2 | kind;
}

struct channel *channel_add(struct communicator *communicator, enum channel_kind kind, int peer, int tag);

/* `peer` is a rank of the communicator or PEER_ANY. NULL if it is no rank, or without room. */
static inline struct channel *channel_for(struct communicator *communicator, enum channel_kind kind, int peer,
                                          int tag)
{
    if (peer < PEER_ANY || peer >= communicator->peer_count || tag < TAG_ANY)
        return NULL;
    struct channel *channel =
        table_find(&world.channels, channel_key(kind, peer, tag), (uintptr_t)communicator);
    return channel ? channel : channel_add(communicator, kind, peer, tag);
}

/* Gives it its place in the order. A wildcard gets one when it is known what it matched. */
static inline void transfer_begin(struct transfer *transfer)
{
    transfer->number =
        transfer->channel && !transfer->channel->is_wild ? ++transfer->channel->record->begun : 0;
}

static inline void transfer_withdraw(const struct transfer *transfer)
{
    if (transfer->number)
        transfer->channel->record->begun--;
}

#endif
