/* Puts the ranks together: which belong to one MPI_COMM_WORLD, and which channel leads to which. */
#ifndef LOCKSTEP_MODEL_WORLDS_H
#define LOCKSTEP_MODEL_WORLDS_H

#include "model/profile.h"

/* Once all images are read. It also counts the ranks, and warns of what was not traced. */
void worlds_assemble(struct profile *profile);

bool trace_has_ranks(const struct trace *trace);

/* The image of another rank of the same world; NULL if it was not recorded. */
static inline const struct traced_image *peer_image(const struct trace *trace,
                                                    const struct traced_image *image, int32_t rank)
{
    const index_array *images = image->world == NO_INDEX ? NULL : &trace->worlds.items[image->world].images;
    return images && rank >= 0 && (size_t)rank < images->count && images->items[rank] != NO_INDEX
               ? &trace->images.items[images->items[rank]]
               : NULL;
}

/* Equal at both ends of a message with this tag, or for all members of a meeting. */
uint64_t channel_key(const struct traced_image *image, const struct channel *channel, int32_t tag);

/* Such as "0,2-5", for rising ranks; a long list ends in "...". Allocated. */
char *describe_ranks(const index_array *ranks);

#endif
