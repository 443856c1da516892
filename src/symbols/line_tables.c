#include "symbols/line_tables.h"

#include <dwarf.h>
#include <string.h>

#include "util/text.h"

#define ROWS_BEFORE_RENEWAL 200000

void line_tables_begin(struct line_tables *tables, Dwarf *dwarf, struct text_pool *texts)
{
    *tables = (struct line_tables){dwarf, texts};
}

void line_tables_end(struct line_tables *tables)
{
    dwarf_end(tables->handle);
    map_free(&tables->units_read);
    map_free(&tables->file_by_pointer);
    line_tables_begin(tables, tables->dwarf, tables->texts);
}

/* A unit of a split or shared debug file stays with that file's handle. */
static Dwarf_Die unit_in_handle(struct line_tables *tables, Dwarf_Die unit)
{
    if (dwarf_cu_getdwarf(unit.cu) != tables->dwarf)
        return unit;
    Dwarf_Off offset = dwarf_dieoffset(&unit);
    bool is_new = map_find(&tables->units_read, offset, 0) == NO_INDEX;
    if (is_new && tables->rows > ROWS_BEFORE_RENEWAL)
        line_tables_end(tables);
    if (!tables->handle)
        tables->handle = dwarf_begin_elf(dwarf_getelf(tables->dwarf), DWARF_C_READ, NULL);
    Dwarf_Die copy;
    Dwarf_Lines *lines;
    size_t rows;
    if (!dwarf_offdie(tables->handle, offset, &copy))
        return unit;
    if (is_new && map_intern(&tables->units_read, offset, 0, 0) == 0 &&
        dwarf_getsrclines(&copy, &lines, &rows) == 0)
        tables->rows += rows;
    return copy;
}

/* One file has many spellings, such as src/../include/a.h, and must be one row. */
static void simplify_path(char *path)
{
    char *out = path;
    for (const char *part = path; *part;) {
        size_t length = strcspn(part, "/");
        length += part[length] == '/';
        char *parent = out - (out > path);
        while (parent > path && parent[-1] != '/')
            parent--;
        bool has_parent = out - parent > 1 && !text_starts_with(parent, "../");
        if (text_starts_with(part, "../") && has_parent)
            out = parent;
        else if (!text_starts_with(part, "./") && (*part != '/' || part == path))
            out = (char *)memmove(out, part, length) + length;
        part += length;
    }
    *out = '\0';
}

static uint32_t add_file(struct line_tables *tables, Dwarf_Die *unit, const char *path)
{
    uint32_t known = path ? map_find(&tables->file_by_pointer, (uintptr_t)path, 0) : 0;
    if (known != NO_INDEX)
        return known;
    Dwarf_Attribute attribute;
    const char *directory =
        path[0] != '/' ? dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute)) : NULL;
    AUTO_FREE char *whole = directory && !text_starts_with(path, directory)
                                ? format_text("%s/%s", directory, path)
                                : copy_text(path);
    simplify_path(whole);
    return map_intern(&tables->file_by_pointer, (uintptr_t)path, 0, text_pool_add(tables->texts, whole));
}

static uint32_t place_of_row(struct line_tables *tables, Dwarf_Die *unit, Dwarf_Line *row, uint32_t *line)
{
    int number = 0;
    *line = row && dwarf_lineno(row, &number) == 0 && number > 0 ? (uint32_t)number : 0;
    return *line ? add_file(tables, unit, dwarf_linesrc(row, NULL, NULL)) : 0;
}

uint32_t line_tables_find(struct line_tables *tables, Dwarf_Die *unit, uint64_t address, uint32_t *line)
{
    Dwarf_Die copy = unit_in_handle(tables, *unit);
    return place_of_row(tables, unit, dwarf_getsrc_die(&copy, address), line);
}

/* Beyond the last row, the highest address. */
static uint64_t address_of_row(Dwarf_Lines *rows, size_t row)
{
    Dwarf_Addr address;
    return dwarf_lineaddr(dwarf_onesrcline(rows, row), &address) == 0 ? address : UINT64_MAX;
}

static size_t first_row_from(struct line_tables *tables, Dwarf_Die *unit, uint64_t address,
                             Dwarf_Lines **rows)
{
    Dwarf_Die copy = unit_in_handle(tables, *unit);
    size_t low = 0;
    size_t high = 0;
    if (dwarf_getsrclines(&copy, rows, &high) != 0)
        *rows = NULL;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address_of_row(*rows, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t line_tables_find_opening(struct line_tables *tables, Dwarf_Die *unit, uint64_t entry, uint32_t *line)
{
    Dwarf_Lines *rows;
    for (size_t i = first_row_from(tables, unit, entry, &rows); rows && address_of_row(rows, i) == entry;
         i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        bool is_statement = false;
        bool is_end = false;
        dwarf_linebeginstatement(row, &is_statement);
        dwarf_lineendsequence(row, &is_end);
        if (is_statement && !is_end) /* the others close the function before it */
            return place_of_row(tables, unit, row, line);
    }
    return line_tables_find(tables, unit, entry, line);
}

uint64_t line_tables_seek(struct line_tables *tables, Dwarf_Die *unit, uint64_t start, uint64_t end,
                          uint32_t file, uint32_t line)
{
    uint32_t found;
    if (line == 0 || (line_tables_find(tables, unit, start, &found) == file && found == line))
        return start;
    Dwarf_Lines *rows;
    for (size_t i = first_row_from(tables, unit, start, &rows); address_of_row(rows, i) < end; i++)
        if (place_of_row(tables, unit, dwarf_onesrcline(rows, i), &found) == file && found == line)
            return address_of_row(rows, i);
    return start;
}

struct line_neighbours line_tables_find_neighbours(struct line_tables *tables, Dwarf_Die *unit,
                                                   uint64_t address, uint64_t start, uint64_t end)
{
    struct line_neighbours found = {.own_start = start};
    uint32_t own;
    uint32_t line;
    uint32_t file = line_tables_find(tables, unit, address, &own);
    Dwarf_Lines *rows;
    for (size_t i = first_row_from(tables, unit, start, &rows); address_of_row(rows, i) < end && !found.after;
         i++) {
        if (place_of_row(tables, unit, dwarf_onesrcline(rows, i), &line) != file || line == own)
            continue;
        if (address_of_row(rows, i) > address)
            found.after = line;
        else
            found = (struct line_neighbours){line, 0, address_of_row(rows, i + 1)};
    }
    return found;
}

/* Unlike dwarf_decl_file, this knows that DWARF 5 counts files from 0. */
uint32_t line_tables_file(struct line_tables *tables, Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute_name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5))
        return 0;
    Dwarf_Die copy = unit_in_handle(tables, unit);
    return dwarf_getsrcfiles(&copy, &files, NULL) == 0
               ? add_file(tables, &unit, dwarf_filesrc(files, number, NULL, NULL))
               : 0;
}
