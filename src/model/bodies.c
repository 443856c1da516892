#include "model/bodies.h"

#include <string.h>

#define MOST_NESTED 16

bool function_is_nameless(const struct function *function)
{
    return function->name[0] == '.' || strstr(function->name, "+0x");
}

static uint32_t function_at(const struct profile *profile, const struct location *location)
{
    return profile->frames.items[location->first_frame].function;
}

/* NO_INDEX if the first code of the user's on the stack lies in another module. */
static uint32_t forker_of(const struct profile *profile, const struct place *place)
{
    uint32_t module = profile->locations.items[place->body].module;
    for (uint32_t i = 0; i < place->location_count; i++) {
        const struct location *location =
            &profile->locations.items[profile->trace.locations.items[place->first_location + i]];
        if (profile->modules.items[location->module].role == ROLE_USER)
            return location->module == module ? function_at(profile, location) : NO_INDEX;
    }
    return NO_INDEX;
}

void name_bodies_after_forkers(struct profile *profile)
{
    AUTO_FREE uint32_t *forkers =
        allocate(profile->functions.count, sizeof *forkers); /* plus 1; 0 for none */
    AUTO_FREE bool *is_disputed = allocate(profile->functions.count, sizeof *is_disputed);
    ARRAY_EACH (place, profile->trace.places) {
        if (place->body == NO_INDEX || place->location_count == 0)
            continue;
        uint32_t body = function_at(profile, &profile->locations.items[place->body]);
        uint32_t forker = forker_of(profile, place) + 1;
        is_disputed[body] |= forker == 0 || (forkers[body] && forkers[body] != forker) ||
                             !function_is_nameless(&profile->functions.items[body]);
        forkers[body] = forker;
    }
    ARRAY_EACH (frame, profile->frames)
        for (int depth = 0; depth < MOST_NESTED && forkers[frame->function] && !is_disputed[frame->function];
             depth++) {
            frame->function = forkers[frame->function] - 1;
            frame->outlined = true;
        }
}
