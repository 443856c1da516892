#include "cli/finishing.h"

#include "experiment/compression.h"
#include "experiment/directory.h"
#include "experiment/roster.h"
#include "experiment/spool.h"
#include "model/load.h"
#include "model/naming.h"
#include "sharing/threads.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/text.h"
#include "views/counters.h"
#include "views/heap.h"

/* What an interrupted attempt left behind. */
static void remove_temporary_files(const char *experiment)
{
    AUTO_FREE char *processes = format_text("%s/" PROCESSES_FOLDER, experiment);
    AUTO_FREE char *symbols = format_text("%s/" SYMBOLS_FOLDER, experiment);
    remove_abandoned_replacements(processes);
    remove_abandoned_replacements(symbols);
}

static void print_summary(const struct profile *profile, const struct symbol_options *symbols)
{
    struct error ignored;
    struct terminal terminal = terminal_of(stderr);
    view_print(&summary_view, profile, symbols, &(struct output_options){0}, stderr, &ignored);
    if (profile->counting.counters.count > 0)
        print_count_sums(profile, &terminal);
    if (profile->heap.was_recorded)
        print_heap_totals(profile, &terminal);
}

struct last_look {
    const struct finishing *finishing;
    const struct profile *profile;
    struct compression *compression; /* or NULL */
};

/* The summary reads the files, so until it is printed they are compressed in memory only. */
static void summarize_and_draft(struct analyst *analyst, void *context)
{
    const struct last_look *look = context;
    if (analyst->index == 0 && look->finishing->print_summary)
        print_summary(look->profile, &look->finishing->symbols);
    if (look->compression)
        compression_draft(look->compression);
}

static bool name_and_summarize(const struct finishing *finishing, struct compression *compression,
                               struct error *error)
{
    struct profile profile;
    bool succeeded = profile_load(&profile, &finishing->experiment, 1, &FILTER_ALL, error);
    if (succeeded) {
        succeeded = profile_add_names(&profile, &finishing->symbols, finishing->finalize, error);
        bool drafts = succeeded && finishing->finalize && !profile.totals.running && count_own_cores() > 1;
        share_among_threads(drafts ? 2 : 1, summarize_and_draft,
                            &(struct last_look){finishing, &profile, drafts ? compression : NULL});
        if (finishing->print_warnings)
            complain_of(&profile.warnings);
    }
    profile_free(&profile);
    return succeeded;
}

static bool collect_spools(const char *experiment, const struct manifest *manifest, struct error *error)
{
    text_array spools = {0};
    bool succeeded = !manifest->spool || spool_collect(manifest->spool, experiment, error);
    spool_list_for_ranks(experiment, &spools);
    ARRAY_EACH (spool, spools)
        succeeded &= spool_collect(*spool, experiment, error);
    text_array_free(&spools);
    return succeeded;
}

/* The order is that of what would be missed most: the spool goes with the job, and the symbols with the
   next build, while compression can wait. */
bool finish_experiment(const struct finishing *finishing, struct error *error)
{
    const char *experiment = finishing->experiment;
    struct manifest manifest;
    if (!experiment_check(experiment, error) ||
        manifest_read(experiment, &manifest, error) == MANIFEST_TOO_NEW)
        return false;
    if (finishing->finalize)
        remove_temporary_files(experiment);
    struct error later_error;
    bool succeeded = collect_spools(experiment, &manifest, error);
    roster_read(experiment, &manifest);
    struct compression compression;
    compression_begin(&compression, experiment, &manifest);
    if (finishing->finalize || finishing->print_summary)
        succeeded &= name_and_summarize(finishing, &compression, succeeded ? error : &later_error);
    size_t in_use = 0;
    if (succeeded && finishing->finalize)
        succeeded = compression_commit(&compression, &in_use, error);
    compression_free(&compression);
    if (succeeded && in_use > 0 && finishing->print_warnings)
        complain("%s: %zu %s may still be writing; finalize again when the run is over", experiment, in_use,
                 plural(in_use, "process", "processes"));
    progress_clear();
    manifest_free(&manifest);
    return succeeded;
}
