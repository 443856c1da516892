#include "transcript/code.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "experiment/directory.h"
#include "format/frame.h"
#include "model/name_tables.h"

uint32_t code_module(struct code *code, const char *path, bool is_program)
{
    if (code->modules.count + 1 == MODULE_ID_LIMIT)
        return MODULE_ID_LIMIT - 1;
    uint32_t id = text_pool_add(&code->module_paths, *path ? path : "[unknown]");
    if (id > code->modules.count)
        ARRAY_PUSH(code->modules, (struct code_module){
                                      copy_text(text_pool_get(&code->module_paths, id)),
                                      {.id = id, .flags = is_program ? MODULE_EXECUTABLE : 0},
                                      {.has_debug_information = true},
                                  });
    return id;
}

static uint32_t index_of_text(struct symbol_table *symbols, const char *text)
{
    return text_pool_add(&symbols->texts, text ? text : "");
}

uint64_t code_frame(struct code *code, const struct code_function *function, const char *file, uint32_t line,
                    bool is_construct)
{
    struct code_module *module = &code->modules.items[function->module - 1];
    struct symbol_table *symbols = &module->symbols;
    struct table_function named = {index_of_text(symbols, *function->name ? function->name : "[unnamed]"),
                                   index_of_text(symbols, function->file), function->line % INT32_MAX};
    uint32_t index = map_intern(&module->function_by_name, named.name, 0, (uint32_t)symbols->functions.count);
    if (index == symbols->functions.count)
        ARRAY_PUSH(symbols->functions, named);

    struct table_frame frame = {index, index_of_text(symbols, file), line % INT32_MAX, is_construct};
    uint32_t address = map_intern(&module->address_by_line, (uint64_t)frame.function << 32 | frame.file,
                                  frame.line * 2 + is_construct, (uint32_t)symbols->addresses.count);
    if (address == symbols->addresses.count) {
        ARRAY_PUSH(symbols->frames, frame);
        ARRAY_PUSH(symbols->addresses, (struct table_address){address + 1ull, address, 1});
    }
    return frame_at(function->module, address + 1ull);
}

uint32_t code_path(struct code *code, uint32_t parent, uint64_t frame)
{
    if (code->paths.count == 0)
        ARRAY_PUSH(code->paths, (struct code_path){0});
    uint32_t path = map_intern(&code->path_by_parent, frame, parent, (uint32_t)code->paths.count);
    if (path == code->paths.count)
        ARRAY_PUSH(code->paths, (struct code_path){frame, parent, code->paths.items[parent].depth + 1});
    return path;
}

bool code_store_symbols(struct code *code, const char *experiment, int64_t measured_ns, struct error *error)
{
    AUTO_FREE char *folder = format_text("%s/" SYMBOLS_FOLDER, experiment);
    bool is_stored = mkdir(folder, 0700) == 0 || FAIL(error, "cannot create %s: %s", folder, strerror(errno));
    struct profile reader;
    profile_init(&reader);
    for (size_t i = 0; is_stored && i < code->modules.count; i++) {
        struct code_module *module = &code->modules.items[i];
        uint32_t index = profile_module(&reader, experiment, &module->record, module->path);
        AUTO_FREE char *path = module_stored_path(&reader.modules.items[index], SYMBOL_FILE_SUFFIX);
        module->symbols.binary_mtime_ns = measured_ns;
        is_stored = symbol_table_write(&module->symbols, path, error);
    }
    profile_free(&reader);
    return is_stored;
}

void code_free(struct code *code)
{
    ARRAY_EACH (module, code->modules) {
        free(module->path);
        symbol_table_free(&module->symbols);
        map_free(&module->function_by_name);
        map_free(&module->address_by_line);
    }
    free(code->modules.items);
    free(code->paths.items);
    text_pool_free(&code->module_paths);
    map_free(&code->path_by_parent);
}
