#include "analysis/unreceived.h"

#include <string.h>

#include "model/worlds.h"

struct unreceived find_unreceived(const struct trace *trace)
{
    struct unreceived found = {.first_by_image = allocate(trace->images.count, sizeof(uint32_t))};
    memset(found.first_by_image, 0xff, trace->images.count * sizeof(uint32_t));
    ARRAY_EACH (image, trace->images)
        ARRAY_EACH (channel, image->channels) {
            const struct channel_record *record = &channel->record;
            const struct traced_image *receiver =
                record->id && record->kind == CHANNEL_SENDS ? peer_image(trace, image, record->peer) : NULL;
            if (!receiver || record->begun <= (channel->partner ? channel->partner->record.begun : 0))
                continue;
            uint32_t *first = &found.first_by_image[receiver - trace->images.items];
            *first =
                ARRAY_PUSH(found.messages, (struct unreceived_message){record->communicator, image->rank.rank,
                                                                       record->tag, *first});
        }
    return found;
}

void unreceived_free(struct unreceived *unreceived)
{
    free(unreceived->messages.items);
    free(unreceived->first_by_image);
}

static const struct unreceived_message *search(const struct unreceived *unreceived, uint32_t image,
                                               const struct channel_record *wanted, bool with_communicator,
                                               bool with_tag)
{
    for (uint32_t i = unreceived->first_by_image[image]; i < unreceived->messages.count;) {
        const struct unreceived_message *message = &unreceived->messages.items[i];
        if ((wanted->peer == PEER_ANY || wanted->peer == message->sender) &&
            (wanted->communicator == message->communicator) == with_communicator &&
            (wanted->tag < 0 || message->tag < 0 || wanted->tag == message->tag) == with_tag)
            return message;
        i = message->next;
    }
    return NULL;
}

bool unreceived_may_match(const struct unreceived *unreceived, uint32_t image, const struct channel *channel)
{
    return search(unreceived, image, &channel->record, true, true) != NULL;
}

const struct unreceived_message *unreceived_near_miss(const struct unreceived *unreceived, uint32_t image,
                                                      const struct channel *channel)
{
    if (unreceived_may_match(unreceived, image, channel))
        return NULL;
    const struct unreceived_message *message = search(unreceived, image, &channel->record, true, false);
    message = message ? message : search(unreceived, image, &channel->record, false, true);
    return message && message->tag >= 0 ? message : NULL;
}
