/* Source and disassembly, with the metrics left of each line. */
#include <string.h>

#include "format/hash.h"
#include "model/name_tables.h"
#include "studio/columns.h"
#include "symbols/sources.h"
#include "util/text.h"
#include "views/view.h"

#define HOT_MARK "## "
#define MARGIN ((int)sizeof HOT_MARK - 1)
#define TAB_STOP 8

struct listing {
    const struct studio *studio;
    const struct row *subject;
    const char *file; /* NULL if unknown */
    text_array code;  /* the file's lines */
    struct rows rows;
    struct columns columns;
    int64_t *thresholds; /* for each column, from which a row is hot */
};

static char *printable_code(const char *line)
{
    byte_array expanded = {0};
    for (size_t i = 0; line[i]; i++) {
        size_t blanks = line[i] == '\t' ? TAB_STOP - expanded.count % TAB_STOP : 0;
        bytes_append(&expanded, blanks ? "        " : &line[i], blanks ? blanks : 1);
    }
    ARRAY_PUSH(expanded, 0);
    AUTO_FREE char *text = (char *)expanded.items;
    return text_printable(text);
}

static bool read_code(struct listing *listing, struct error *error)
{
    const struct module *module = listing->subject->module;
    AUTO_FREE char *archive = module_stored_path(module, SOURCE_FILE_SUFFIX);
    struct source_text source;
    if (!sources_read(archive, listing->file, module->binary_mtime_ns, &source, error))
        return false;
    if (source.newer_than_binary)
        complain("warning: %s is newer than %s, so its lines may have moved", listing->file, module->name);
    char *rest = source.text + text_mark_length(source.text);
    for (const char *line; (line = source_take_line(&rest));)
        ARRAY_PUSH(listing->code, printable_code(line));
    free(source.text);
    return true;
}

/* `shown` are the rows among which the largest sets what is hot. */
static void begin_listing(struct listing *listing, const metric_array *metrics, const index_array *shown,
                          double hot_percent)
{
    FILE *stream = listing->studio->stream;
    AUTO_FREE char *file = text_printable(listing->file ? listing->file : "(unknown)");
    AUTO_FREE char *object =
        text_printable(listing->subject->module->path ? listing->subject->module->path : "(unknown)");
    listing->columns = columns_of(&listing->rows, metrics);
    listing->thresholds = allocate(listing->columns.metrics.count, sizeof *listing->thresholds);
    for (size_t i = 0; i < listing->columns.metrics.count; i++)
        ARRAY_EACH (row, *shown) {
            int64_t value = *rows_value(&listing->rows, *row, listing->columns.metrics.items[i]);
            int64_t threshold = (int64_t)((double)value * hot_percent / 100);
            listing->thresholds[i] = threshold > listing->thresholds[i] ? threshold : listing->thresholds[i];
        }
    fprintf(stream, "Source file: %s\nObject file: %s\nLoad Object: %s\n\n", file, object, object);
    columns_print_heading(&listing->columns, MARGIN, "");
}

static void free_listing(struct listing *listing)
{
    text_array_free(&listing->code);
    columns_free(&listing->columns);
    rows_free(&listing->rows);
    free(listing->thresholds);
}

/* Blanks for NO_INDEX. */
static void print_metrics(const struct listing *listing, uint32_t row)
{
    FILE *stream = listing->studio->stream;
    if (row == NO_INDEX) {
        fprintf(stream, "%*s", MARGIN + listing->columns.width, "");
        return;
    }
    bool is_hot = false;
    for (size_t i = 0; i < listing->columns.metrics.count; i++) {
        int64_t value = *rows_value(&listing->rows, row, listing->columns.metrics.items[i]);
        is_hot |= value > 0 && value >= listing->thresholds[i];
    }
    fprintf(stream, "%*s", MARGIN, is_hot ? HOT_MARK : "");
    columns_print_row(&listing->columns, row, TOTAL_ROW);
}

static void print_code_line(const struct listing *listing, uint32_t row, size_t number)
{
    const char *code = number <= listing->code.count ? listing->code.items[number - 1] : "";
    print_metrics(listing, row);
    fprintf(listing->studio->stream, "%7zu.%s%s\n", number, *code ? " " : "", code);
}

static void print_function_line(const struct listing *listing, const struct function *function)
{
    AUTO_FREE char *name = studio_name_of(listing->studio, function);
    print_metrics(listing, NO_INDEX);
    fprintf(listing->studio->stream, "         <Function: %s>\n", name);
}

static int compare_lines(const void *left, const void *right, void *rows)
{
    const struct row *all = rows;
    return ORDER(all[*(const uint32_t *)left].line, all[*(const uint32_t *)right].line);
}

static uint32_t line_of(const struct rows *rows, const index_array *order, size_t position)
{
    return position < order->count ? rows->list.items[order->items[position]].line : UINT32_MAX;
}

/* By line. */
static index_array rows_in_file(const struct rows *rows, const char *file)
{
    index_array found = {0};
    for (uint32_t i = TOTAL_ROW + 1; i < rows->list.count; i++)
        if (rows->list.items[i].line > 0 && strcmp(rows->list.items[i].file, file) == 0)
            ARRAY_PUSH(found, i);
    if (found.count > 0)
        qsort_r(found.items, found.count, sizeof *found.items, compare_lines, rows->list.items);
    return found;
}

/* Lines with values are printed even where the text lacks them. */
static void print_file(struct listing *listing, const struct rows *functions)
{
    index_array lines = rows_in_file(&listing->rows, listing->file);
    index_array starts = rows_in_file(functions, listing->file);
    begin_listing(listing, &listing->studio->metrics, &lines, listing->studio->hot_source_percent);
    size_t line = 0;
    size_t start = 0;
    for (size_t number = 1; number <= listing->code.count || line < lines.count; number++) {
        number = number <= listing->code.count ? number : line_of(&listing->rows, &lines, line);
        for (; line_of(functions, &starts, start) <= number && start < starts.count; start++)
            print_function_line(listing, functions->list.items[starts.items[start]].function);
        print_code_line(listing,
                        line_of(&listing->rows, &lines, line) == number ? lines.items[line++] : NO_INDEX,
                        number);
    }
    fputc('\n', listing->studio->stream);
    free(lines.items);
    free(starts.items);
}

static const struct row *find_file(const struct rows *lines, const char *name)
{
    AUTO_FREE char *ending = format_text("/%s", name + (text_starts_with(name, "./") ? 2 : 0));
    ARRAY_EACH (row, lines->list)
        if (row->file && (strcmp(row->file, name) == 0 || text_ends_with(row->file, ending)))
            return row;
    return NULL;
}

static const struct row *find_function(const struct rows *functions, struct subject subject,
                                       struct error *error)
{
    uint32_t row = rows_find(functions, subject, error);
    if (row == TOTAL_ROW)
        error_set(error, "%s has no code; name a function", subject.name);
    return row == NO_INDEX || row == TOTAL_ROW ? NULL : &functions->list.items[row];
}

bool list_source(const struct studio *studio, struct subject subject, struct error *error)
{
    struct rows functions = rows_gather(studio, ROWS_OF_FUNCTIONS);
    struct listing listing = {studio, .rows = rows_gather(studio, ROWS_OF_FILE_LINES)};
    listing.subject = find_file(&listing.rows, subject.name);
    listing.subject = listing.subject ? listing.subject : find_function(&functions, subject, error);
    listing.file = listing.subject ? listing.subject->file : NULL;
    if (listing.subject && !listing.file)
        error_set(error, "%s has no line information for %s; build it with -g, or try -disasm",
                  listing.subject->module->name, subject.name);
    if (listing.file && !read_code(&listing, error))
        complain("warning: %s; its lines are shown without their text", error->message);
    if (listing.file)
        print_file(&listing, &functions);
    free_listing(&listing);
    rows_free(&functions);
    return listing.file != NULL;
}

static union cell cell_named(const struct table *table, size_t row, const char *name)
{
    size_t column = 0;
    while (strcmp(table->columns[column].name, name) != 0)
        column++;
    return table_row(table, row)[column];
}

/* Adds a row for each instruction that has none yet, and its text. */
static bool add_instructions(struct listing *listing, uint32_t measure, text_array *texts,
                             struct error *error)
{
    const struct profile *tree = &listing->studio->measures.items[measure].tree;
    AUTO_FREE bool *chosen = allocate(tree->functions.count, sizeof *chosen);
    for (size_t i = 0; i < tree->functions.count; i++)
        chosen[i] = function_identity(tree, &tree->functions.items[i]) == listing->subject->identity;
    struct table table = {0};
    bool is_built = disassembly_view.build(
        &(struct view_request){tree, &listing->studio->symbols, NO_LIMIT, NULL, chosen}, &table, error);
    for (size_t i = 0; i < table.rows.count; i++) {
        const char *address = cell_named(&table, i, "address").text + strlen("0x");
        const char *file = cell_named(&table, i, "file").text;
        uint32_t line = file ? (uint32_t)cell_named(&table, i, "line").integer : 0;
        AUTO_FREE char *place = file ? format_text("[%u]", line) : copy_text("[?]");
        AUTO_FREE char *text =
            format_text("%-7s %8s:  %s", place, address, cell_named(&table, i, "instruction").text);
        bool is_in_file = file && listing->file && strcmp(file, listing->file) == 0;
        uint32_t row = rows_intern(&listing->rows, hash_bytes(0, text, strlen(text)), 0,
                                   (struct row){.line = is_in_file ? line : 0});
        if (row > texts->count)
            ARRAY_PUSH(*texts, printable_code(text));
        *rows_value(&listing->rows, row, (struct metric){measure, EXCLUSIVE}) +=
            cell_named(&table, i, "self_s").integer;
        *rows_value(&listing->rows, row, (struct metric){measure, INCLUSIVE}) +=
            cell_named(&table, i, "total_s").integer;
    }
    table_free(&table);
    return is_built;
}

static void print_instructions(struct listing *listing, const text_array *texts)
{
    const struct studio *studio = listing->studio;
    metric_array metrics = {0};
    index_array shown = {0};
    struct error ignored;
    ARRAY_EACH (metric, studio->metrics)
        if (studio->measures.items[metric->measure].has_stacks)
            ARRAY_PUSH(metrics, *metric);
    for (uint32_t row = TOTAL_ROW + 1; row <= texts->count; row++)
        ARRAY_PUSH(shown, row);
    if (listing->file)
        read_code(listing, &ignored);
    begin_listing(listing, &metrics, &shown, studio->hot_instruction_percent);
    print_function_line(listing, listing->subject->function);
    uint32_t printed = 0;
    ARRAY_EACH (row, shown) {
        uint32_t line = listing->rows.list.items[*row].line;
        if (line > 0 && line != printed && line <= listing->code.count)
            print_code_line(listing, NO_INDEX, printed = line);
        print_metrics(listing, *row);
        fprintf(studio->stream, "         %s\n", texts->items[*row - 1]);
    }
    fputc('\n', studio->stream);
    free(metrics.items);
    free(shown.items);
}

bool list_disassembly(const struct studio *studio, struct subject subject, struct error *error)
{
    struct rows functions = rows_gather(studio, ROWS_OF_FUNCTIONS);
    struct listing listing = {studio, find_function(&functions, subject, error), .rows = rows_begin(studio)};
    text_array texts = {0};
    bool is_listed = listing.subject != NULL;
    listing.file = is_listed ? listing.subject->file : NULL;
    for (struct metric metric = {0, INCLUSIVE}; is_listed && metric.measure < studio->measures.count;
         metric.measure++)
        if (studio->measures.items[metric.measure].has_stacks &&
            *rows_value(&functions, (uint32_t)(listing.subject - functions.list.items), metric) > 0)
            is_listed = add_instructions(&listing, metric.measure, &texts, error);
    is_listed = is_listed && (texts.count > 0 || FAIL(error, "%s has no samples; try -source", subject.name));
    if (is_listed)
        print_instructions(&listing, &texts);
    text_array_free(&texts);
    free_listing(&listing);
    rows_free(&functions);
    return is_listed;
}
