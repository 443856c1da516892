#include <string.h>

#include "analysis/own_code.h"
#include "model/name_tables.h"
#include "symbols/sources.h"
#include "util/text.h"
#include "views/annotation.h"

/* Longer stretches without time are left out. */
#define LINES_BEFORE 30
#define LINES_AFTER 3

static int compare_lines(const void *left, const void *right)
{
    const struct frame *a = ((const struct sum *)left)->frame;
    const struct frame *b = ((const struct sum *)right)->frame;
    return a->file != b->file ? strcmp(a->file, b->file) : ORDER(a->line, b->line);
}

static bool key_by_known_line(const struct visit *visit, struct key *key)
{
    return visit->frame->file && key_by_line(visit, key);
}

static char *read_text(const struct profile *profile, const struct function *function, const char *path,
                       struct table *table)
{
    const struct module *module = &profile->modules.items[function->module];
    AUTO_FREE char *archive = module_stored_path(module, SOURCE_FILE_SUFFIX);
    struct source_text source;
    struct error error;
    if (!sources_read(archive, path, module->binary_mtime_ns, &source, &error)) {
        ARRAY_PUSH(table->warnings, format_text("%s; its lines are shown without their text", error.message));
        return NULL;
    }
    if (source.newer_than_binary)
        ARRAY_PUSH(table->warnings,
                   format_text("%s is newer than %s, so its lines may have moved", path, module->name));
    table_own(table, source.text);
    return source.text + text_mark_length(source.text);
}

static void add_line(struct table *table, const struct profile *profile, const struct function *function,
                     const char *path, uint32_t number, const char *code, const struct sum *sum)
{
    TABLE_ADD_ROW(table, TIME_CELLS(profile, sum ? sum->self_ns : 0), INTEGER(sum ? sum->total_ns : 0),
                  INTEGER(number), TEXT(code), TEXT(path), TEXT(function->name), TEXT(function->module_name));
}

/* The sums are those of one file, in order of line. */
static void add_file(const struct profile *profile, const struct function *function, const struct sum *sums,
                     size_t count, struct table *table)
{
    const char *path = sums->frame->file;
    char *text = read_text(profile, function, path, table);
    size_t first_row = table->rows.count;
    uint64_t first = path == function->file && function->line ? function->line : sums->frame->line;
    uint64_t shown_until = 0;
    const struct sum *next = sums;
    const char *code;
    for (uint32_t number = 1;
         (next < sums + count || number <= shown_until) && (code = source_take_line(&text)); number++) {
        bool has_time = next < sums + count && next->frame->line == number;
        bool leads_to_time =
            next < sums + count && number >= first && next->frame->line - number <= LINES_BEFORE;
        if (has_time || leads_to_time || number <= shown_until)
            add_line(table, profile, function, path, number, code, has_time ? next : NULL);
        if (has_time) {
            shown_until = (uint64_t)number + LINES_AFTER;
            next++;
        }
    }
    for (; next < sums + count; next++)
        add_line(table, profile, function, path, next->frame->line, NULL, next);
    annotation_set_title(table, first_row, function, path);
}

static bool add_source(const struct view_request *request, const struct function *function, sum_array *sums,
                       struct table *table, struct error *error)
{
    if (sums->count == 0 && request->profile->provenance.format)
        return FAIL(error, "%s gives no lines for %s; try --view functions",
                    request->profile->experiments.items[0], function->name);
    if (sums->count == 0)
        return FAIL(error, "%s has no line information for %s; build it with -g, or try --view disassembly",
                    function->module_name, function->name);
    ARRAY_SORT(*sums, compare_lines);
    for (size_t i = 0, count; i < sums->count; i += count) {
        for (count = 1;
             i + count < sums->count && sums->items[i + count].frame->file == sums->items[i].frame->file;)
            count++;
        add_file(request->profile, function, &sums->items[i], count, table);
    }
    return true;
}

static bool build_source(const struct view_request *request, struct table *table, struct error *error)
{
    static const struct column columns[] = {
        SELF_COLUMNS,
        {"total_s", COLUMN_SECONDS, "total s"},
        {"line", COLUMN_INTEGER, "line"},
        {"source", COLUMN_CODE, "source"},
        {"file", COLUMN_PATH, NULL},
        {"function", COLUMN_FUNCTION, NULL},
        {"module", COLUMN_TEXT, NULL},
    };
    TABLE_SET_COLUMNS(table, columns);
    const struct frame *own = request->function_name ? NULL : find_own_hot_spot(request->profile).frame;
    AUTO_FREE bool *chosen = allocate(request->profile->functions.count, sizeof *chosen);
    struct view_request narrowed = *request;
    if (own) {
        chosen[own->function] = true;
        narrowed.chosen = chosen;
    }
    return annotate_functions(&narrowed, key_by_known_line, add_source, table, error);
}

const struct view source_view = {
    .name = "source",
    .description = "a function's source, with the time on each line",
    .default_limit = NO_LIMIT,
    .takes_function = true,
    .build = build_source,
};
