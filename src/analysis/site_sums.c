#include "analysis/site_sums.h"

#include "format/hash.h"

static void add_notes(struct site *sum, const struct site *site)
{
    bool is_first = sum->calls == 0;
    sum->notes.last =
        is_first || site->notes.last_ns >= sum->notes.last_ns ? site->notes.last : sum->notes.last;
    sum->notes.first_ns =
        is_first ? site->notes.first_ns : earlier(sum->notes.first_ns, site->notes.first_ns);
    sum->notes.last_ns = later(sum->notes.last_ns, site->notes.last_ns);
    sum->notes.least =
        is_first || site->notes.least < sum->notes.least ? site->notes.least : sum->notes.least;
    sum->notes.most = is_first || site->notes.most > sum->notes.most ? site->notes.most : sum->notes.most;
}

static void add_site(struct site *sum, const struct site *site)
{
    if (site->calls > 0) {
        sum->own.least_ns =
            sum->calls == 0 ? site->own.least_ns : earlier(sum->own.least_ns, site->own.least_ns);
        add_notes(sum, site);
    }
    sum->own.most_ns = later(sum->own.most_ns, site->own.most_ns);
    sum->own.sum_ns += site->own.sum_ns;
    sum->total_ns += site->total_ns;
    sum->calls += site->calls;
    sum->was_left_open |= site->was_left_open;
}

static int compare_sums(const void *left, const void *right)
{
    const struct site *a = ((const struct site_sum *)left)->sites;
    const struct site *b = ((const struct site_sum *)right)->sites;
    if (a->own.sum_ns != b->own.sum_ns)
        return ORDER(b->own.sum_ns, a->own.sum_ns);
    return a->notes.first_ns != b->notes.first_ns ? ORDER(a->notes.first_ns, b->notes.first_ns)
                                                  : ORDER(a->place, b->place);
}

site_sum_array sum_sites(const struct profile *profile, enum call call)
{
    AUTO_FREE struct user_place *places = find_user_places(profile);
    site_sum_array sums = {0};
    struct map sum_by_key = {0};
    ARRAY_EACH (site, profile->trace.sites) {
        if (site->call != call || !site_is_shown(&profile->trace, site))
            continue;
        int32_t rank = rank_of_strand(&profile->trace, site->strand);
        uint64_t key =
            hash_mix(hash_mix(user_place_key(places[site->place]), (uintptr_t)site->name), (uint64_t)rank);
        uint32_t index = map_intern(&sum_by_key, key, site->team_thread, (uint32_t)sums.count);
        if (index >= sums.count)
            ARRAY_PUSH(sums, (struct site_sum){
                                 places[site->place],
                                 rank,
                                 {{call, site->strand, site->place, {site->team_thread}, site->name}}});
        for (unsigned i = 0; i < call_group_size(call); i++)
            add_site(&sums.items[index].sites[i], &site[i]);
    }
    map_free(&sum_by_key);
    ARRAY_SORT(sums, compare_sums);
    return sums;
}
