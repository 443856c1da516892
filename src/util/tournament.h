/* Finds the lowest of many orders while they change, and of equal ones that at the lowest place. Unlike a
   heap it compares along a path that is known beforehand, and so without branches or waits for memory. */
#ifndef LOCKSTEP_UTIL_TOURNAMENT_H
#define LOCKSTEP_UTIL_TOURNAMENT_H

#include "util/memory.h"

#define OUT_OF_TOURNAMENT ((struct contender){INT64_MAX, 0})

struct contender {
    int64_t order;
    uint64_t item;
};

struct tournament {
    struct contender *winners; /* of all at 1, and of the halves of N at 2 N and 2 N + 1 */
    size_t places;             /* a power of two */
};

/* All places are empty. `winners` is to be freed. */
static inline struct tournament tournament_start(size_t least_places)
{
    struct tournament tournament = {.places = 1};
    while (tournament.places < least_places)
        tournament.places *= 2;
    tournament.winners = allocate(2 * tournament.places, sizeof *tournament.winners);
    for (size_t i = 0; i < 2 * tournament.places; i++)
        tournament.winners[i] = OUT_OF_TOURNAMENT;
    return tournament;
}

/* Gives the winner. */
static inline struct contender tournament_enter(struct tournament tournament, size_t place,
                                                struct contender entry)
{
    for (size_t at = tournament.places + place; at > 1; at /= 2) {
        tournament.winners[at] = entry;
        const struct contender *rival = &tournament.winners[at ^ 1];
        uint64_t loses = -(uint64_t)(rival->order - (int64_t)(at % 2) < entry.order);
        entry.item ^= (entry.item ^ rival->item) & loses;
        entry.order = rival->order < entry.order ? rival->order : entry.order;
    }
    return tournament.winners[1] = entry;
}

/* Quicker, for a place that is empty. */
static inline void tournament_add(struct tournament tournament, size_t place, struct contender entry)
{
    size_t at = tournament.places + place;
    for (; at > 1 && tournament.winners[at ^ 1].order - (int64_t)(at % 2) >= entry.order; at /= 2)
        tournament.winners[at] = entry;
    tournament.winners[at] = entry;
}

#endif
