#include "analysis/cause_search.h"

#include <string.h>

#include "format/hash.h"
#include "model/derived.h"
#include "sharing/threads.h"

/* More would gain little, and crowd a login node. */
#define MOST_THREADS 32

/* The causes follow it, kind by kind. */
struct packed_head {
    uint64_t counts[MOST_KINDS_OF_CAUSE];
    uint64_t unmatched_receives;
    uint64_t is_intact;
};

struct task {
    const struct cause_request *request;
    cause_finder *find;
    struct found_causes found;
};

static void add_causes(cause_array *causes, const struct cause *more, size_t count)
{
    if (count == 0)
        return;
    ARRAY_RESERVE(*causes, causes->count + count);
    memcpy(causes->items + causes->count, more, count * sizeof *more);
    causes->count += count;
}

void found_causes_take(struct found_causes *found, struct blame *blame)
{
    cause_array causes = blame_finish(blame);
    add_causes(&found->causes[blame->kind], causes.items, causes.count);
    free(causes.items);
    *blame = (struct blame){blame->listener, blame->kind};
}

void found_causes_free(struct found_causes *found)
{
    for (int kind = 0; kind < MOST_KINDS_OF_CAUSE; kind++)
        free(found->causes[kind].items);
}

static byte_array pack(const struct found_causes *found)
{
    struct packed_head head = {{0}, found->unmatched_receives, found->is_intact};
    byte_array bytes = {0};
    for (int kind = 0; kind < MOST_KINDS_OF_CAUSE; kind++)
        head.counts[kind] = found->causes[kind].count;
    bytes_append(&bytes, &head, sizeof head);
    for (int kind = 0; kind < MOST_KINDS_OF_CAUSE; kind++)
        bytes_append(&bytes, found->causes[kind].items, head.counts[kind] * sizeof(struct cause));
    return bytes;
}

static void add_packed(struct found_causes *found, const struct packed_head *head)
{
    const struct cause *causes = (const void *)(head + 1);
    for (int kind = 0; kind < MOST_KINDS_OF_CAUSE; causes += head->counts[kind++])
        add_causes(&found->causes[kind], causes, head->counts[kind]);
    found->unmatched_receives += head->unmatched_receives;
    found->is_intact &= head->is_intact != 0;
}

static void work(struct analyst *analyst, void *context)
{
    struct task *task = context;
    struct cause_request request = *task->request;
    request.analyst = analyst;
    struct division division = divide_images(&request.profile->trace, analyst->index, analyst->count);
    struct found_causes own = {.is_intact = true};
    task->find(&request, &division, &own);
    byte_array packed = pack(&own);
    struct spill parcel = {0};
    memcpy(spill_reserve(&parcel, packed.count), packed.items, packed.count);
    const struct spill *parcels = analyst->exchange(analyst, &parcel, packed.count);
    for (unsigned i = 0; analyst->index == 0 && i < analyst->count; i++)
        add_packed(&task->found, (const void *)parcels[i].bytes);
    analyst->release(analyst, parcels);
    free(packed.items);
    found_causes_free(&own);
    division_free(&division);
}

/* Causes are functions, so they depend on the names that were found. */
static uint64_t hash_of_names(const struct cause_request *request)
{
    const struct profile *profile = request->profile;
    uint64_t hash =
        hash_bytes(0, request->user_functions, profile->nodes.count * sizeof *request->user_functions);
    for (size_t i = 0; i < profile->trace.places.count; i++)
        hash = hash_mix(hash, request->places[i].frame ? request->places[i].frame->function : NO_INDEX);
    return hash;
}

struct found_causes search_causes(struct cause_request request, const char *name, cause_finder *find)
{
    AUTO_FREE uint32_t *user_functions = find_user_functions(request.profile);
    request.user_functions = user_functions;
    struct task task = {&request, find, {.is_intact = true}};
    struct derived kept;
    derived_open(&kept, request.profile, name, hash_of_names(&request));
    size_t size;
    AUTO_FREE struct packed_head *known =
        request.listener || request.analyst ? NULL : derived_find(&kept, 0, &size);
    if (known)
        add_packed(&task.found, known);
    else if (request.analyst)
        work(request.analyst, &task);
    else
        share_among_threads(
            count_useful_analysts(&request.profile->trace,
                                  request.listener ? 1 : (unsigned)earlier(count_own_cores(), MOST_THREADS)),
            work, &task);
    if (!known && (!request.analyst || request.analyst->index == 0)) {
        byte_array packed = pack(&task.found);
        DERIVED_ADD_ARRAY(&kept, 0, packed);
        free(packed.items);
    }
    derived_close(&kept);
    return task.found;
}
