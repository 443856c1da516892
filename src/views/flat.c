/* The views that are one tally, sorted: lines, callers and modules. */
#include "analysis/tally.h"
#include "views/view.h"

static bool is_chosen(const struct visit *visit, const struct frame *frame)
{
    return ((const bool *)visit->context)[frame->function];
}

static sum_array sorted_tally(const struct view_request *request, key_function *key_of,
                              int (*compare)(const void *, const void *))
{
    sum_array sums = tally(request->profile, key_of, request->chosen);
    ARRAY_SORT(sums, compare);
    return sums;
}

static bool key_by_chosen_line(const struct visit *visit, struct key *key)
{
    return key_by_line(visit, key) && is_chosen(visit, visit->frame);
}

/* Otherwise the view would pass for a list of functions. */
static void note_lack_of_lines(const struct profile *profile, const struct sum *top, struct table *table)
{
    const struct module *module = &profile->modules.items[top->location->module];
    if (!top->frame->file && top->location->module != MARKER_MODULE && module->role == ROLE_USER &&
        !profile->provenance.format)
        ARRAY_PUSH(
            table->notes,
            format_text("%s has no line information for the first row; build it with -g.", module->name));
}

static bool build_lines(const struct view_request *request, struct table *table, struct error *error)
{
    static const struct column columns[] = {
        SELF_COLUMNS,
        {"total_s", COLUMN_SECONDS, "total s"},
        {"file", COLUMN_FILE, "file"},
        {"line", COLUMN_INTEGER, "line"},
        {"function", COLUMN_FUNCTION, "function"},
        {"module", COLUMN_TEXT, NULL},
    };
    (void)error;
    const struct profile *profile = request->profile;
    sum_array sums = sorted_tally(request, key_by_chosen_line, compare_self_time);
    TABLE_SET_COLUMNS(table, columns);
    ARRAY_EACH (sum, sums) {
        const struct frame *frame = sum->frame;
        const struct function *function = function_of(profile, frame);
        if (frame->file || sum->self_ns > 0)
            TABLE_ADD_ROW(table, TIME_CELLS(profile, sum->self_ns), INTEGER(sum->total_ns), TEXT(frame->file),
                          INTEGER_IF(frame->file, frame->line), TEXT(function->name),
                          TEXT(function->module_name));
    }
    if (sums.count > 0 && sums.items->self_ns > 0)
        note_lack_of_lines(profile, sums.items, table);
    free(sums.items);
    return true;
}

static bool key_by_chosen_call(const struct visit *visit, struct key *key)
{
    if (!visit->caller)
        return false;
    *key = (struct key){visit->caller->function, visit->frame->function};
    return is_chosen(visit, visit->caller) || is_chosen(visit, visit->frame);
}

static void add_call(struct table *table, const struct profile *profile, const struct sum *sum,
                     const char **title)
{
    const struct function *caller = function_of(profile, sum->caller);
    const struct function *callee = function_of(profile, sum->frame);
    TABLE_ADD_ROW(table, TIME_CELLS(profile, sum->total_ns), TEXT(caller->name), TEXT(callee->name),
                  TEXT(caller->module_name), TEXT(callee->module_name))
        ->title = *title;
    *title = NULL;
}

static bool build_callers(const struct view_request *request, struct table *table, struct error *error)
{
    static const struct column columns[] = {
        TOTAL_COLUMNS,
        {"caller", COLUMN_FUNCTION, "caller"},
        {"callee", COLUMN_FUNCTION, "callee"},
        {"caller_module", COLUMN_TEXT, NULL},
        {"callee_module", COLUMN_TEXT, NULL},
    };
    (void)error;
    sum_array sums = sorted_tally(request, key_by_chosen_call, compare_total_time);
    TABLE_SET_COLUMNS(table, columns);
    const char *title = request->function_name ? "Callers" : NULL;
    ARRAY_EACH (sum, sums)
        if (request->chosen[sum->frame->function])
            add_call(table, request->profile, sum, &title);
    title = "Callees";
    ARRAY_EACH (sum, sums)
        if (!request->chosen[sum->frame->function])
            add_call(table, request->profile, sum, &title);
    free(sums.items);
    return true;
}

static bool key_by_module(const struct visit *visit, struct key *key)
{
    key->a = visit->profile->modules.items[visit->location->module].group;
    uint64_t marker = visit->location->offset;
    return visit->location->module != MARKER_MODULE || marker == MARKER_UNKNOWN_CODE ||
           marker == MARKER_CUT_IN_KERNEL || marker == MARKER_START_UP;
}

static bool build_modules(const struct view_request *request, struct table *table, struct error *error)
{
    static const struct column columns[] = {
        SELF_COLUMNS, TOTAL_COLUMNS, {"module", COLUMN_TEXT, "module"}, {"path", COLUMN_PATH, "path"}};
    (void)error;
    const struct profile *profile = request->profile;
    sum_array sums = sorted_tally(request, key_by_module, compare_self_time);
    TABLE_SET_COLUMNS(table, columns);
    ARRAY_EACH (sum, sums) {
        const struct module *module = &profile->modules.items[sum->location->module];
        TABLE_ADD_ROW(table, TIME_CELLS(profile, sum->self_ns), TIME_CELLS(profile, sum->total_ns),
                      TEXT(module->name), TEXT(module->path));
    }
    free(sums.items);
    return true;
}

const struct view lines_view = {
    .name = "lines",
    .description = "CPU time in each source line",
    .default_limit = DEFAULT_LIMIT,
    .takes_function = true,
    .build = build_lines,
};

const struct view callers_view = {
    .name = "callers",
    .description = "the time that each caller spends in each callee",
    .default_limit = 2 * (size_t)DEFAULT_LIMIT,
    .takes_function = true,
    .build = build_callers,
};

const struct view modules_view = {
    .name = "modules",
    .description = "CPU time in each executable and library",
    .default_limit = DEFAULT_LIMIT,
    .build = build_modules,
};
