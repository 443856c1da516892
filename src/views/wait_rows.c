#include "views/wait_rows.h"

#include "analysis/causes.h"
#include "format/hash.h"

/* A smaller part of a place's time that has no cause is the cost of the call, and gets no row of its own. */
#define NOTABLE_PARTS 50
#define FILES_OF_A_PLACE 4

/* Of the place, the call and the thread. */
static uint64_t key_of(const struct waits *waits, const struct site *site)
{
    const struct strand *strand = &waits->profile->trace.strands.items[site->strand];
    const struct traced_image *image = image_of_strand(&waits->profile->trace, site->strand);
    uint64_t key = hash_mix(user_place_key(waits->places[site->place]), site->call);
    return hash_mix(hash_mix(hash_mix(key, (uintptr_t)image->host), image->pid), strand->number);
}

static uint32_t row_for(struct waits *waits, const struct site *site, enum mpi_wait_kind mpi_kind,
                        uint32_t cause_strand, uint32_t cause_function)
{
    uint64_t key = hash_mix(hash_mix(key_of(waits, site), (uintptr_t)site->name),
                            (uint64_t)mpi_kind << 32 | cause_strand);
    uint32_t index = map_intern(&waits->row_by_key, key, cause_function, (uint32_t)waits->rows.count);
    if (index == waits->rows.count)
        ARRAY_PUSH(waits->rows, (struct wait_row){site, cause_strand, cause_function, .largest = NO_INDEX,
                                                  .mpi_kind = mpi_kind});
    return index;
}

static bool is_listed(const struct waits *waits, const struct site *site)
{
    return site_is_shown(&waits->profile->trace, site) && call_kind(site->call) != WAIT_NONE &&
           site->call != CALL_IDLE && call_kind(site->call) != WAIT_MPI;
}

static void add_totals(struct waits *waits)
{
    ARRAY_EACH (site, waits->profile->trace.sites) {
        if (!is_listed(waits, site))
            continue;
        uint32_t index = row_for(waits, site, 0, NO_INDEX, NO_INDEX);
        waits->rows.items[index].wait_ns += site->own.sum_ns;
        waits->rows.items[index].calls += site->calls;
        waits->rows.items[index].bytes += site->bytes;
    }
}

static void add_causes(struct waits *waits, const cause_array *causes)
{
    ARRAY_EACH (cause, *causes) {
        const struct site *site = &waits->profile->trace.sites.items[cause->site];
        if (!is_listed(waits, site) || (cause->strand == NO_INDEX && cause->function == NO_INDEX))
            continue;
        uint32_t index = row_for(waits, site, 0, cause->strand, cause->function);
        struct wait_row *whole = &waits->rows.items[row_for(waits, site, 0, NO_INDEX, NO_INDEX)];
        int64_t wait_ns = earlier(cause->wait_ns, whole->wait_ns - whole->caused_ns);
        waits->rows.items[index].wait_ns += wait_ns;
        whole->caused_ns += wait_ns;
        if (whole->largest == NO_INDEX ||
            waits->rows.items[index].wait_ns > waits->rows.items[whole->largest].wait_ns)
            whole->largest = index;
    }
    ARRAY_EACH (whole, waits->rows) {
        if (whole->largest == NO_INDEX)
            continue;
        struct wait_row *largest = &waits->rows.items[whole->largest];
        whole->wait_ns -= whole->caused_ns;
        if (whole->wait_ns < whole->caused_ns / NOTABLE_PARTS) {
            largest->wait_ns += whole->wait_ns;
            whole->wait_ns = 0;
        }
        if (largest->wait_ns > whole->wait_ns) {
            largest->calls = whole->calls;
            whole->calls = 0;
        }
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct wait_row *a = left;
    const struct wait_row *b = right;
    return a->wait_ns != b->wait_ns ? ORDER(b->wait_ns, a->wait_ns) : ORDER(a->site, b->site);
}

/* A place's calls go to its largest row, of those from `first` on. */
static void count_mpi_calls(struct waits *waits, size_t first)
{
    struct map place_by_key = {0};
    ARRAY(struct wait_row *) largest = {0};
    for (size_t i = first; i < waits->rows.count; i++) {
        struct wait_row *row = &waits->rows.items[i];
        uint32_t place = map_intern(&place_by_key, key_of(waits, row->site), 0, (uint32_t)largest.count);
        if (place >= largest.count)
            ARRAY_PUSH(largest, row);
        else if (compare_rows(row, largest.items[place]) < 0)
            largest.items[place] = row;
    }
    ARRAY_EACH (site, waits->profile->trace.sites) {
        uint32_t place = call_is_mpi(site->call) ? map_find(&place_by_key, key_of(waits, site), 0) : NO_INDEX;
        if (place < largest.count)
            largest.items[place]->calls += site->calls;
    }
    free(largest.items);
    map_free(&place_by_key);
}

/* Most of an MPI call may be no waiting at all, so these rows come from the events alone. */
static void add_mpi_waits(struct waits *waits, const struct found_causes *found)
{
    const struct trace *trace = &waits->profile->trace;
    size_t first = waits->rows.count;
    for (enum mpi_wait_kind kind = 0; kind < MPI_WAIT_KIND_COUNT; kind++)
        ARRAY_EACH (cause, found->causes[kind]) {
            const struct site *site = &trace->sites.items[cause->site];
            uint32_t index = trace->strands.items[site->strand].is_selected
                                 ? row_for(waits, site, kind, cause->strand, cause->function)
                                 : NO_INDEX;
            if (index != NO_INDEX)
                waits->rows.items[index].wait_ns += cause->wait_ns;
        }
    count_mpi_calls(waits, first);
}

static int compare_longest_first(const void *left, const void *right)
{
    return ORDER(*(const int64_t *)right, *(const int64_t *)left);
}

/* At least as many rows as the limit are this long. Those of files do not count, since they may be folded. */
static int64_t find_bar(const struct waits *waits, const struct view_request *request)
{
    ARRAY(int64_t) longest = {0};
    int64_t bar_ns = 0;
    ARRAY_EACH (row, waits->rows) {
        if (row->wait_ns <= bar_ns || row->site->name ||
            !place_is_chosen(request, waits->places[row->site->place]))
            continue;
        ARRAY_PUSH(longest, row->wait_ns);
        if (longest.count / 2 > request->limit) {
            ARRAY_SORT(longest, compare_longest_first);
            bar_ns = longest.items[longest.count = request->limit];
        }
    }
    free(longest.items);
    return bar_ns;
}

/* A large job has millions of rows, and a few are shown. */
static void choose_contenders(struct waits *waits, const struct view_request *request)
{
    int64_t bar_ns = request->limit == NO_LIMIT ? 0 : find_bar(waits, request);
    ARRAY_EACH (row, waits->rows)
        if (row->wait_ns >= bar_ns || row->site->name) {
            struct wait_row contender = *row;
            *row = waits->rows.items[waits->contenders];
            waits->rows.items[waits->contenders++] = contender;
        }
}

static void sort_contenders(struct waits *waits)
{
    if (waits->contenders > 0)
        qsort(waits->rows.items, waits->contenders, sizeof *waits->rows.items, compare_rows);
}

/* In the top rows, a line that reads a thousand files must not be lost for being cheap in each. The rows are
   sorted, so a place's largest files come first. */
static void fold_lesser_files(struct waits *waits)
{
    struct map place_by_key = {0};
    ARRAY(struct {
        uint32_t files;
        struct wait_row *rest;
    }) places = {0};
    ARRAY_EACH (row, waits->rows) {
        if (!row->site->name)
            continue;
        uint32_t index = map_intern(&place_by_key, key_of(waits, row->site), 0, (uint32_t)places.count);
        if (index >= places.count)
            ARRAY_PUSH(places, {0});
        struct wait_row *rest = places.items[index].rest;
        if (++places.items[index].files <= FILES_OF_A_PLACE) {
            places.items[index].rest = row;
            continue;
        }
        *rest = (struct wait_row){rest->site,
                                  NO_INDEX,
                                  NO_INDEX,
                                  rest->wait_ns + row->wait_ns,
                                  .calls = rest->calls + row->calls,
                                  .bytes = rest->bytes + row->bytes,
                                  .files = places.items[index].files - FILES_OF_A_PLACE + 1};
        row->wait_ns = 0;
        row->calls = 0;
    }
    sort_contenders(waits);
    map_free(&place_by_key);
    free(places.items);
}

struct waits waits_find(const struct view_request *request)
{
    struct waits waits = {request->profile, find_user_places(request->profile)};
    struct cause_request search = {request->profile, waits.places, request->listener};
    struct found_causes of_threads = find_causes(search);
    add_totals(&waits);
    add_causes(&waits, of_threads.causes);
    struct found_causes mpi = find_mpi_waits(search);
    add_mpi_waits(&waits, &mpi);
    waits.is_intact = of_threads.is_intact && mpi.is_intact;
    waits.unmatched_receives = mpi.unmatched_receives;
    found_causes_free(&mpi);
    found_causes_free(&of_threads);
    map_free(&waits.row_by_key);
    choose_contenders(&waits, request);
    sort_contenders(&waits);
    if (request->limit != NO_LIMIT)
        fold_lesser_files(&waits);
    return waits;
}

void waits_free(struct waits *waits)
{
    free(waits->rows.items);
    free(waits->places);
}
