#include "model/naming.h"

#include <inttypes.h>
#include <string.h>

#include "format/hash.h"
#include "model/blind_spots.h"
#include "model/bodies.h"
#include "model/name_tables.h"
#include "symbols/names.h"
#include "util/text.h"

#define RUNTIME_FUNCTION "[lockstep]"

static const char *const marker_names[MARKER_COUNT] = {
    [MARKER_UNKNOWN_CODE] = "[unknown code]",
    [MARKER_OMITTED] = "[frames left out]",
    [MARKER_CUT_NO_TABLE] = "[cut stack: no unwind table]",
    [MARKER_CUT_BAD_FRAME] = "[cut stack: wrong unwind table]",
    [MARKER_CUT_OTHER_STACK] = "[cut stack: coroutine]",
    [MARKER_CUT_TOO_DEEP] = "[cut stack: too deep]",
    [MARKER_CUT_IN_KERNEL] = "[kernel, caller unknown]",
    [MARKER_START_UP] = "[process start-up]",
    [MARKER_TEAM] = "[OpenMP team]",
    [MARKER_PAUSED] = "[paused]",
    [MARKER_AT_BARRIER] = "[waiting at a barrier]",
    [MARKER_FOR_LOCK] = "[waiting for a lock]",
    [MARKER_FOR_CONDITION] = "[waiting for a condition]",
    [MARKER_FOR_JOIN] = "[waiting for a task or thread]",
    [MARKER_IDLE] = "[idle between regions]",
    [MARKER_OPENMP_RUNTIME] = "[OpenMP runtime]",
    [MARKER_GPU_RUNTIME] = "[GPU runtime]",
};

typedef ARRAY(struct wanted) wanted_array;

struct naming {
    struct profile *profile;
    struct map function_by_name;
};

static int compare_wanted(const void *left, const void *right)
{
    const struct wanted *a = left;
    const struct wanted *b = right;
    return a->module != b->module ? ORDER(a->module, b->module) : ORDER(a->offset, b->offset);
}

static wanted_array locations_to_name(struct profile *profile)
{
    wanted_array wanted = {0};
    ARRAY_EACH (node, profile->nodes)
        if (node->location != NO_INDEX && node->total_ns > 0)
            profile->locations.items[node->location].is_needed = true;
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const struct location *location = &profile->locations.items[i];
        if (location->is_needed)
            ARRAY_PUSH(wanted, (struct wanted){location->offset, location->module, i});
    }
    ARRAY_SORT(wanted, compare_wanted);
    return wanted;
}

/* Copies of a function in several units, builds or processes are one; static namesakes are two. */
static uint32_t add_function(struct naming *naming, uint32_t module, const char *name, const char *file,
                             uint32_t line, bool local)
{
    struct profile *profile = naming->profile;
    const char *module_name = profile->modules.items[module].name;
    uint64_t place = local && file ? hash_mix(hash_mix(0, (uintptr_t)file), line) : 0;
    uint64_t hash = hash_bytes(hash_mix(place, profile->modules.items[module].group + 1), name, strlen(name));
    for (uint32_t collisions = 0;; collisions++) {
        uint32_t function =
            map_intern(&naming->function_by_name, hash, collisions, (uint32_t)profile->functions.count);
        if (function == profile->functions.count)
            return ARRAY_PUSH(profile->functions, (struct function){name, module_name, module, line, file});
        if (strcmp(profile->functions.items[function].name, name) == 0)
            return function;
    }
}

static void name_plainly(struct naming *naming, const struct wanted *wanted, const char *name)
{
    struct profile *profile = naming->profile;
    struct frame frame = {
        .function = add_function(naming, wanted->module, profile_text(profile, name), NULL, 0, false)};
    profile->locations.items[wanted->location].first_frame = ARRAY_PUSH(profile->frames, frame);
    profile->locations.items[wanted->location].frame_count = 1;
}

static const char *file_of(struct profile *profile, const struct symbol_table *table, const char **files,
                           uint32_t file)
{
    if (file != 0 && !files[file])
        files[file] = profile_text(profile, text_pool_get(&table->texts, file));
    return files[file];
}

static void name_from_table(struct naming *naming, const struct symbol_table *table,
                            const struct wanted *wanted, size_t count)
{
    struct profile *profile = naming->profile;
    bool is_mpi = profile->modules.items[wanted->module].role == ROLE_MPI;
    AUTO_FREE const char **files = allocate(table->texts.texts.count, sizeof *files);
    AUTO_FREE uint32_t *functions = allocate(table->functions.count, sizeof *functions);
    for (size_t i = 0; i < table->functions.count; i++) {
        const struct table_function *function = &table->functions.items[i];
        const char *name = text_pool_get(&table->texts, function->name);
        functions[i] = add_function(
            naming, wanted->module, name + (is_mpi && text_starts_with(name, "PMPI_")),
            file_of(profile, table, files, function->file), function->line, function->flags & FUNCTION_LOCAL);
    }
    for (; count > 0; count--, wanted++) {
        const struct table_address *address = address_for(table, wanted->offset);
        if (!address) {
            AUTO_FREE char *name = format_text("%s+0x%" PRIx64, profile->modules.items[wanted->module].name,
                                               PLAIN_OFFSET(wanted->offset));
            name_plainly(naming, wanted, name);
            continue;
        }
        profile->locations.items[wanted->location].first_frame = (uint32_t)profile->frames.count;
        profile->locations.items[wanted->location].frame_count = address->frame_count;
        for (uint32_t i = 0; i < address->frame_count; i++) {
            const struct table_frame *frame = &table->frames.items[address->first_frame + i];
            const char *file = frame->line ? file_of(profile, table, files, frame->file) : NULL;
            uint32_t function = functions[frame->function];
            /* The library's own frame goes on with the label of its call. */
            bool is_call = is_mpi && text_starts_with(profile->functions.items[function].name, "MPI_");
            ARRAY_PUSH(profile->frames,
                       (struct frame){file, function, file ? frame->line : 0, frame->outlined || is_call});
        }
    }
}

/* A runtime that is linked in has no module of its own to be known by. */
static void label_linked_runtime(struct naming *naming, const struct wanted *wanted, size_t count,
                                 bool is_all)
{
    struct profile *profile = naming->profile;
    for (; count > 0; count--, wanted++) {
        struct location *location = &profile->locations.items[wanted->location];
        uint32_t function = profile->frames.items[location->first_frame].function;
        location->is_linked_runtime =
            is_all || name_is_openmp_runtime(profile->functions.items[function].name);
        if (location->is_linked_runtime)
            name_plainly(naming, wanted, marker_names[MARKER_OPENMP_RUNTIME]);
    }
}

static const char *name_of_label(uint64_t offset)
{
    return offset < MPI_CALL_LABEL(0) ? marker_names[offset - LABEL_OFFSET(0)]
                                      : call_name((offset - MPI_CALL_LABEL(0)) % CALL_COUNT);
}

static bool has_own_names(const struct profile *profile, uint32_t module)
{
    return module != MARKER_MODULE && !(profile->modules.items[module].record.flags & MODULE_RUNTIME);
}

static void name_module(struct naming *naming, struct module_names *names)
{
    const struct wanted *wanted = names->wanted;
    struct module *module = &naming->profile->modules.items[wanted->module];
    for (size_t i = names->count + names->label_count; i-- > names->count;)
        name_plainly(naming, &wanted[i], name_of_label(wanted[i].offset));
    if (!names->needs_table) {
        for (size_t i = 0; i < names->count; i++)
            name_plainly(naming, &wanted[i],
                         wanted->module == MARKER_MODULE ? marker_names[wanted[i].offset] : RUNTIME_FUNCTION);
        return;
    }

    struct symbol_table *table = &names->table;
    ARRAY_EACH (warning, names->warnings)
        profile_warn(naming->profile, *warning);
    free(names->warnings.items);
    module->binary_mtime_ns = table->binary_mtime_ns;
    module->holds_openmp_runtime = table->holds_openmp_runtime;
    module->is_unknown_openmp_runtime = table->is_openmp_runtime && module->role == ROLE_USER;
    name_from_table(naming, table, wanted, names->count);
    if ((table->holds_openmp_runtime || table->is_openmp_runtime) && module->role == ROLE_USER &&
        !naming->profile->has_raw_stacks)
        label_linked_runtime(naming, wanted, names->count, table->is_openmp_runtime);
    ARRAY_PUSH(naming->profile->name_pools, table->texts);
    table->texts = (struct text_pool){0};
    symbol_table_free(table);
}

static module_names_array group_by_module(const struct profile *profile, const wanted_array *all)
{
    module_names_array modules = {0};
    ARRAY_EACH (wanted, *all) {
        if (wanted == all->items || wanted->module != wanted[-1].module)
            ARRAY_PUSH(modules, (struct module_names){wanted});
        struct module_names *names = &modules.items[modules.count - 1];
        bool is_label = wanted->offset >= LABEL_OFFSET(0);
        names->label_count += is_label;
        names->count += !is_label;
        names->needs_table |= !is_label && has_own_names(profile, wanted->module);
    }
    return modules;
}

bool profile_add_names(struct profile *profile, const struct symbol_options *options, bool store,
                       struct error *error)
{
    struct naming naming = {profile};
    wanted_array wanted = locations_to_name(profile);
    module_names_array modules = group_by_module(profile, &wanted);
    bool succeeded = find_name_tables(profile, &modules, options, store, error);
    ARRAY_EACH (names, modules)
        name_module(&naming, names);
    free(modules.items);
    free(wanted.items);
    map_free(&naming.function_by_name);
    if (!profile->has_raw_stacks)
        name_bodies_after_forkers(profile);
    warn_of_runtimes(profile);
    return succeeded;
}
