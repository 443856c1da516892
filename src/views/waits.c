#include <string.h>

#include "analysis/causes.h"
#include "analysis/mpi_waits.h"
#include "format/hash.h"
#include "model/blind_spots.h"
#include "model/worlds.h"
#include "symbols/names.h"
#include "util/text.h"
#include "views/traced.h"

/* A smaller part of a place's time that has no cause is the cost of the call, and gets no row of its own. */
#define NOTABLE_PARTS 50
#define FILES_OF_A_PLACE 4
#define NOTABLE_CLOCK_ERROR 0.1
#define FEWEST_ROWS 5

struct wait_row {
    const struct site *site; /* the first of those that it sums */
    uint32_t cause_strand;   /* NO_INDEX if unknown, like the next */
    uint32_t cause_function;
    int64_t wait_ns;
    int64_t caused_ns; /* of a row without a cause, until it is taken out */
    uint32_t largest;  /* of such a row, the largest of the same place that has a cause */
    uint64_t calls;    /* at this place with any cause, in its largest row alone */
    uint64_t bytes;
    uint32_t files; /* if it stands for several */
    enum mpi_wait_kind mpi_kind;
};

struct waits {
    const struct profile *profile;
    struct user_place *places;
    ARRAY(struct wait_row) rows;
    struct map row_by_key;
};

static const struct strand *strand_at(const struct waits *waits, uint32_t index)
{
    return &waits->profile->trace.strands.items[index];
}

static const struct traced_image *image_of(const struct waits *waits, const struct strand *strand)
{
    return &waits->profile->trace.images.items[strand->image];
}

/* Of the place, the call and the thread. */
static uint64_t key_of(const struct waits *waits, const struct site *site)
{
    const struct strand *strand = strand_at(waits, site->strand);
    const struct traced_image *image = image_of(waits, strand);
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
    if (places.count > 0)
        ARRAY_SORT(waits->rows, compare_rows);
    map_free(&place_by_key);
    free(places.items);
}

/* "mutex" for pthread_mutex_lock. */
static char *short_name(enum call call)
{
    const char *name = call_name(call);
    bool is_pthread = text_starts_with(name, "pthread_");
    name += is_pthread                       ? strlen("pthread_")
            : text_starts_with(name, "omp ") ? strlen("omp ")
            : call_is_mpi(call)              ? strlen("MPI_")
                                             : 0;
    return format_text("%.*s", (int)(is_pthread ? strcspn(name, "_") : strlen(name)),
                       call == CALL_OMP_LOCK ? "omp lock" : name);
}

static const char *kind_name(const struct wait_row *row)
{
    enum wait_kind kind = call_kind(row->site->call);
    return kind == WAIT_MPI ? mpi_wait_kind_name(row->mpi_kind) : wait_kind_name(kind);
}

static char *describe_awaited(const struct waits *waits, const struct wait_row *row)
{
    static const char *const roles[MPI_WAIT_KIND_COUNT] = {"sender", "receiver", "rank"};
    if (call_kind(row->site->call) != WAIT_MPI)
        return row->cause_strand == NO_INDEX
                   ? (row->cause_function == NO_INDEX ? NULL : copy_text("many"))
                   : format_text("%s%u", waits->profile->totals.ranks ? "thread " : "",
                                 strand_at(waits, row->cause_strand)->number);
    return row->cause_strand == NO_INDEX
               ? format_text("a %s", roles[row->mpi_kind])
               : format_text("%s %d", roles[row->mpi_kind],
                             rank_of_strand(&waits->profile->trace, row->cause_strand));
}

/* One column of text for what JSON has in several. */
static char *describe(const struct waits *waits, const struct wait_row *row)
{
    if (row->cause_function != NO_INDEX)
        return name_bare(waits->profile->functions.items[row->cause_function].name);
    AUTO_FREE char *bytes = text_of_bytes(row->bytes);
    AUTO_FREE char *files = format_text("%u other files", row->files);
    return format_text("%s%s%s", row->bytes ? bytes : "", row->bytes ? ", " : "",
                       row->files        ? files
                       : row->site->name ? path_base_name(row->site->name)
                                         : "");
}

static void add_row(const struct waits *waits, const struct wait_row *row, struct table *table)
{
    const struct profile *profile = waits->profile;
    const struct strand *strand = strand_at(waits, row->site->strand);
    const struct traced_image *image = image_of(waits, strand);
    const struct function *cause =
        row->cause_function == NO_INDEX ? NULL : &profile->functions.items[row->cause_function];
    enum wait_kind kind = call_kind(row->site->call);
    TABLE_ADD_ROW(table, INTEGER(row->wait_ns), TEXT(kind_name(row)), TEXT(call_name(row->site->call)),
                  TEXT(table_own(table, short_name(row->site->call))), INTEGER_IF(row->calls, row->calls),
                  PLACE_CELLS(profile, table, waits->places[row->site->place]), TEXT(image->host),
                  INTEGER(image->pid), RANK_CELL(image->rank.rank), INTEGER(strand->number),
                  TEXT(cause ? cause->name : NULL), TEXT(cause ? cause->module_name : NULL),
                  RANK_CELL(row->cause_strand == NO_INDEX
                                ? NO_RANK
                                : rank_of_strand(&profile->trace, row->cause_strand)),
                  INTEGER_IF(row->cause_strand != NO_INDEX, strand_at(waits, row->cause_strand)->number),
                  TEXT(table_own(table, describe_awaited(waits, row))), TEXT(row->site->name),
                  INTEGER_IF(kind == WAIT_IO, row->bytes), TEXT(table_own(table, describe(waits, row))));
}

/* Only when nothing is missing is that a surprise. */
static void warn_of_unmatched(const struct profile *profile, uint64_t count, struct table *table)
{
    const struct run_totals *totals = &profile->totals;
    bool has_pauses = false;
    ARRAY_EACH (thread, profile->threads)
        has_pauses |= thread->paused_ns > 0;
    if (count > 0 && totals->untraced_ns == 0 && !totals->incomplete && !totals->is_part_of_run &&
        !totals->is_selection && !has_pauses)
        ARRAY_PUSH(table->warnings,
                   format_text("%llu received %s no matching send, so any wait for %s is left out",
                               (unsigned long long)count, plural(count, "message has", "messages have"),
                               plural(count, "it", "them")));
}

/* Any wait for another host may be off by the error, so it is set against the mean one. */
static void warn_of_clocks(const struct waits *waits, struct table *table)
{
    const struct run_totals *totals = &waits->profile->totals;
    int64_t wait_ns = 0;
    uint64_t calls = 0;
    ARRAY_EACH (row, waits->rows) {
        wait_ns += call_kind(row->site->call) == WAIT_MPI ? row->wait_ns : 0;
        calls += call_kind(row->site->call) == WAIT_MPI && row->wait_ns > 0 ? row->calls : 0;
    }
    if (!totals->ranks_span_clocks || wait_ns == 0)
        return;
    if (totals->clock_error_unknown)
        ARRAY_PUSH(table->warnings,
                   copy_text("the recorded communication does not bound the hosts' clocks from both sides, "
                             "so waits for ranks on other hosts have an unknown error"));
    else if ((double)totals->clock_error_ns * (double)calls > NOTABLE_CLOCK_ERROR * (double)wait_ns)
        ARRAY_PUSH(table->warnings, format_text("each wait for a rank on another host may be off by %.3f ms, "
                                                "the error of the clocks; the mean MPI wait is %.3f ms",
                                                (double)totals->clock_error_ns / NS_PER_MS,
                                                (double)wait_ns / (double)calls / NS_PER_MS));
    if (totals->backward_messages > 0)
        ARRAY_PUSH(table->warnings,
                   format_text("%llu %s to arrive before being sent, even with the clocks aligned",
                               (unsigned long long)totals->backward_messages,
                               plural(totals->backward_messages, "message seems", "messages seem")));
}

static bool build_waits(const struct view_request *request, struct table *table, struct error *error)
{
    static const struct column columns[] = {
        {"wait_s", COLUMN_SECONDS, "wait s"},
        {"kind", COLUMN_TEXT, NULL},
        {"call", COLUMN_TEXT, NULL},
        {NULL, COLUMN_TEXT, "in"},
        {"calls", COLUMN_INTEGER, "calls", SHOWN_IF_ROOM},
        PLACE_COLUMNS("function", "place"),
        {"host", COLUMN_TEXT, "host", SHOWN_WITHOUT_RANKS},
        {"pid", COLUMN_INTEGER, "pid", SHOWN_WITHOUT_RANKS},
        {"rank", COLUMN_INTEGER, "rank"},
        {"thread", COLUMN_INTEGER, "thread", SHOWN_UNLESS_MAIN_OF_RANK},
        {"cause_function", COLUMN_FUNCTION, NULL},
        {"cause_module", COLUMN_TEXT, NULL},
        {"cause_rank", COLUMN_INTEGER, NULL},
        {"cause_thread", COLUMN_INTEGER, NULL},
        {NULL, COLUMN_LABEL, "for"},
        {"path", COLUMN_PATH, NULL},
        {"bytes", COLUMN_INTEGER, NULL},
        {NULL, COLUMN_FUNCTION, "cause or file"},
    };
    (void)error;
    AUTO_FREE struct user_place *places = find_user_places(request->profile);
    struct waits waits = {request->profile, places};
    struct cause_request search = {request->profile, places, request->listener};
    struct found_causes of_threads = find_causes(search);
    add_totals(&waits);
    add_causes(&waits, of_threads.causes);
    struct found_causes mpi = find_mpi_waits(search);
    add_mpi_waits(&waits, &mpi);
    ARRAY_SORT(waits.rows, compare_rows);
    if (request->limit != NO_LIMIT)
        fold_lesser_files(&waits);
    TABLE_SET_COLUMNS(table, columns);
    ARRAY_EACH (row, waits.rows) {
        if ((row->wait_ns == 0 && row->calls == 0) || !place_is_chosen(request, places[row->site->place]))
            continue;
        bool shows_as_zero =
            request->limit != NO_LIMIT && row->wait_ns < NS_PER_MS / 2 && table->rows.count >= FEWEST_ROWS;
        if (table->rows.count < request->limit && !shows_as_zero)
            add_row(&waits, row, table);
        else
            table->rows_left_out++;
    }
    warn_of_totals(request->profile, table);
    warn_of_events(request->profile,
                   request->profile->trace.worlds.count ? "MPI waits and all causes" : "causes",
                   of_threads.is_intact && mpi.is_intact, table);
    warn_of_unmatched(request->profile, mpi.unmatched_receives, table);
    warn_of_clocks(&waits, table);
    found_causes_free(&mpi);
    found_causes_free(&of_threads);
    free(waits.rows.items);
    map_free(&waits.row_by_key);
    return true;
}

const struct view waits_view = {
    .name = "waits",
    .description = "where threads waited, for how long, and for whom",
    .default_limit = DEFAULT_LIMIT,
    .takes_function = true,
    .build = build_waits,
};
