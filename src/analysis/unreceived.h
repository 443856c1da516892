/* The messages that had been sent when the record ended, and that no receive had asked for. */
#ifndef LOCKSTEP_ANALYSIS_UNRECEIVED_H
#define LOCKSTEP_ANALYSIS_UNRECEIVED_H

#include "model/trace.h"
#include "util/map.h"

struct unreceived_message {
    uint64_t communicator;
    int32_t sender;
    int32_t tag;   /* or TAG_SHARED */
    uint32_t next; /* to the same receiver, or NO_INDEX */
};

struct unreceived {
    ARRAY(struct unreceived_message) messages;
    uint32_t *first_by_image;
};

struct unreceived find_unreceived(const struct trace *trace);
void unreceived_free(struct unreceived *unreceived);

/* Whether one of them may be what this channel of that image receives. */
bool unreceived_may_match(const struct unreceived *unreceived, uint32_t image, const struct channel *channel);
/* One from the right sender that is wrong only in its tag, or else only in its communicator; or NULL. */
const struct unreceived_message *unreceived_near_miss(const struct unreceived *unreceived, uint32_t image,
                                                      const struct channel *channel);

#endif
