#include <string.h>

#include "model/blind_spots.h"
#include "model/worlds.h"
#include "symbols/names.h"
#include "util/text.h"
#include "views/wait_rows.h"

#define NOTABLE_CLOCK_ERROR 0.1
#define FEWEST_ROWS 5

static const struct strand *strand_at(const struct waits *waits, uint32_t index)
{
    return &waits->profile->trace.strands.items[index];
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
    const struct traced_image *image = image_of_strand(&profile->trace, row->site->strand);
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
    struct waits waits = waits_find(request);
    TABLE_SET_COLUMNS(table, columns);
    ARRAY_EACH (row, waits.rows) {
        if ((row->wait_ns == 0 && row->calls == 0) ||
            !place_is_chosen(request, waits.places[row->site->place]))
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
                   waits.is_intact, table);
    warn_of_unmatched(request->profile, waits.unmatched_receives, table);
    warn_of_clocks(&waits, table);
    waits_free(&waits);
    return true;
}

const struct view waits_view = {
    .name = "waits",
    .description = "where threads waited, for how long, and for whom",
    .default_limit = DEFAULT_LIMIT,
    .takes_function = true,
    .build = build_waits,
};
