#include "model/name_tables.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "experiment/directory.h"
#include "format/units.h"
#include "sharing/threads.h"
#include "symbols/resolver.h"
#include "symbols/sources.h"
#include "util/clock.h"
#include "util/progress.h"
#include "util/sudden_end.h"
#include "util/text.h"

#define LEAST_TIME_FOR_LIBC_LINES_NS (50 * NS_PER_MS)
#define AMPLE_TIME_FOR_LIBC_LINES_NS NS_PER_S
#define LEAST_SHARE_FOR_LIBC_LINES 10
/* Each may hold the whole debug information of a module. */
#define MOST_THREADS 4

/* libdw has no locks, and needs none as long as each binary is open in one thread only. */
struct search {
    const struct profile *profile;
    const struct symbol_options *options;
    bool store;
    ARRAY(struct module_names *) unresolved;
    size_t addresses;
    atomic_size_t modules_taken, addresses_done;
    bool store_failed; /* under the hold on sudden ends, like the error */
    struct error *store_error;
};

char *module_stored_path(const struct module *module, const char *suffix)
{
    return format_text("%s/" SYMBOLS_FOLDER "/%016" PRIx64 "%s", module->experiment, module->identity,
                       suffix);
}

/* A place that was not put right is better than none. */
const struct table_address *address_for(const struct symbol_table *table, uint64_t offset)
{
    const struct table_address *address = symbol_table_find(table, offset);
    return address ? address : symbol_table_find(table, PLAIN_OFFSET(offset));
}

static const struct module *module_of(const struct search *search, const struct module_names *names)
{
    return &search->profile->modules.items[names->wanted->module];
}

static bool is_covered(const struct module_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (!address_for(&names->table, names->wanted[i].offset))
            return false;
    return true;
}

/* The sources go first: the symbol file is what marks a module as done. */
static bool store_table(const struct module *module, const struct symbol_table *table, struct error *error)
{
    AUTO_FREE char *folder = format_text("%s/" SYMBOLS_FOLDER, module->experiment);
    AUTO_FREE char *sources = module_stored_path(module, SOURCE_FILE_SUFFIX);
    AUTO_FREE char *symbols = module_stored_path(module, SYMBOL_FILE_SUFFIX);
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return FAIL(error, "cannot create %s: %s; finalize a copy that you can write to", folder,
                    strerror(errno));
    bool has_sources = sources_write(table, module->path, sources, error);
    return symbol_table_write(table, symbols, error) && has_sources;
}

/* Every stack starts in the C library, and inflating its debug information would add 4% to a run of two
   seconds. Its symbols name the functions anyway. */
static bool deserves_lines(const struct profile *profile, const struct module *module)
{
    if (!text_starts_with(module->name, "libc.so.") && !text_starts_with(module->name, "ld-linux"))
        return true;
    int64_t self_ns = 0;
    ARRAY_EACH (node, profile->nodes)
        if (node->self_ns > 0 &&
            &profile->modules.items[profile->locations.items[node->location].module] == module)
            self_ns += node->self_ns;
    return self_ns >= AMPLE_TIME_FOR_LIBC_LINES_NS ||
           (self_ns >= LEAST_TIME_FOR_LIBC_LINES_NS &&
            LEAST_SHARE_FOR_LIBC_LINES * self_ns >= (int64_t)profile_sampled_ns(profile));
}

static bool resolve(struct search *search, const struct module_names *names, struct symbol_table *table,
                    struct error *error)
{
    const struct module *module = module_of(search, names);
    struct binary *binary = binary_open(&module->record, module->path, search->options, error);
    if (!binary)
        return false;
    struct resolver resolver;
    resolver_begin(&resolver, binary, deserves_lines(search->profile, module), table);
    for (size_t i = 0; i < names->count; i++) {
        progress_show("reading symbols", search->addresses_done++, search->addresses);
        resolver_add(&resolver, names->wanted[i].offset);
    }
    resolver_end(&resolver);
    binary_close(binary);
    return true;
}

static size_t count_unnamed(const struct symbol_table *table, const struct wanted *wanted, size_t count)
{
    size_t unnamed = 0;
    for (size_t i = 0; i < count; i++) {
        const struct table_address *address = address_for(table, wanted[i].offset);
        uint32_t function = address ? table->frames.items[address->first_frame].function : 0;
        unnamed +=
            !address || strstr(text_pool_get(&table->texts, table->functions.items[function].name), "+0x");
    }
    return unnamed;
}

/* The binary may have been stripped since its names were stored, which leaves its build id as it was. */
static void improve_table(struct search *search, struct module_names *names)
{
    const struct module *module = module_of(search, names);
    struct symbol_table fresh;
    struct error error;
    if (!resolve(search, names, &fresh, &error)) {
        if (!is_covered(names))
            ARRAY_PUSH(names->warnings,
                       format_text("%s, so %s shows addresses for names; give --symbol-path a directory that "
                                   "has the original",
                                   error.message, module->name));
        return;
    }
    bool better =
        fresh.has_debug_information || count_unnamed(&fresh, names->wanted, names->count) <=
                                           count_unnamed(&names->table, names->wanted, names->count);
    symbol_table_free(better ? &names->table : &fresh);
    if (better)
        names->table = fresh;
    if (better && search->store) {
        sudden_end_hold();
        search->store_failed |= !store_table(module, &names->table, search->store_error);
        sudden_end_release();
    }
}

static void improve_tables(struct analyst *analyst, void *context)
{
    struct search *search = context;
    /* The first thread is sure to get the largest module, since only that one can show progress. */
    for (size_t i = analyst->index; i < search->unresolved.count;
         i = analyst->count + search->modules_taken++)
        improve_table(search, search->unresolved.items[i]);
}

static void read_stored_table(struct search *search, struct module_names *names)
{
    const struct module *module = module_of(search, names);
    AUTO_FREE char *stored = module_stored_path(module, SYMBOL_FILE_SUFFIX);
    struct error error;
    if (!symbol_table_read(&names->table, stored, &error) && error.code != ENOENT)
        ARRAY_PUSH(names->warnings, format_text("%s; the names in %s have to come from that file itself",
                                                error.message, module->name));
    bool may_find_more =
        !names->table.has_debug_information && (search->options->search_path || search->options->use_network);
    if (may_find_more || !is_covered(names)) {
        ARRAY_PUSH(search->unresolved, names);
        search->addresses += names->count;
    }
}

static int compare_largest_first(const void *left, const void *right)
{
    return ORDER((*(struct module_names *const *)right)->count, (*(struct module_names *const *)left)->count);
}

/* A program that still runs needs its cores, and libdw does not call its network client safe in threads. */
static unsigned count_threads(const struct search *search)
{
    if (search->profile->totals.running || search->options->use_network)
        return 1;
    return (unsigned)earlier(earlier(count_own_cores(), MOST_THREADS), (int64_t)search->unresolved.count);
}

bool find_name_tables(const struct profile *profile, module_names_array *modules,
                      const struct symbol_options *options, bool store, struct error *error)
{
    struct search search = {profile, options, store, .store_error = error};
    ARRAY_EACH (names, *modules)
        if (names->needs_table)
            read_stored_table(&search, names);
    ARRAY_SORT(search.unresolved, compare_largest_first);
    share_among_threads(count_threads(&search), improve_tables, &search);
    free(search.unresolved.items);
    return !search.store_failed;
}
