#include <jansson.h>

#include "util/clock.h"
#include "util/text.h"
#include "views/render.h"

#define SCHEMA 1
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(14))

static json_t *json_text(const char *bytes)
{
    AUTO_FREE char *text = text_as_utf8(bytes);
    return json_string_nocheck(text);
}

static json_t *json_cell(const struct column *column, union cell cell)
{
    if (!cell_is_known(column, cell))
        return json_null();
    switch (column->type) {
    case COLUMN_INTEGER:
    case COLUMN_BYTES:
        return json_integer(cell.integer);
    case COLUMN_SECONDS:
    case COLUMN_DURATION:
        return json_real(seconds(cell.integer));
    case COLUMN_SHARE:
    case COLUMN_REAL:
        return json_real(cell.share);
    case COLUMN_BOOLEAN:
        return json_boolean(cell.integer);
    default:
        return json_text(cell.text);
    }
}

static void dump(FILE *stream, json_t *value)
{
    AUTO_FREE char *text = checked(json_dumps(value, DUMP_FLAGS));
    fputs(text, stream);
    json_decref(value);
}

/* Rows go out one at a time, so a large tree is never all in memory as JSON. */
void render_json(FILE *stream, const char *view, const struct table *table, const text_array *warnings)
{
    json_t *list = json_array();
    ARRAY_EACH (warning, *warnings)
        json_array_append_new(list, json_text(*warning));
    fprintf(stream, "{\"schema\": %d, \"view\": ", SCHEMA);
    dump(stream, json_string(view));
    fputs(", \"warnings\": ", stream);
    dump(stream, list);
    fputs(", \"rows\": [", stream);
    for (size_t row = 0; row < table->rows.count; row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].name)
                json_object_set_new_nocheck(object, table->columns[i].name,
                                            json_cell(&table->columns[i], table_row(table, row)[i]));
        fputs(row ? ",\n" : "\n", stream);
        dump(stream, object);
    }
    fputs("\n]}\n", stream);
}
