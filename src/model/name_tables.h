/* Gets a table of names for each module: the experiment's own, or a new one from the binary. */
#ifndef LOCKSTEP_MODEL_NAME_TABLES_H
#define LOCKSTEP_MODEL_NAME_TABLES_H

#include "model/profile.h"
#include "symbols/binary.h"
#include "symbols/table.h"

struct wanted {
    uint64_t offset;
    uint32_t module;
    uint32_t location;
};

struct module_names {
    const struct wanted *wanted; /* by rising offset: the addresses, and then the labels */
    size_t count, label_count;
    bool needs_table;

    /* Filled in, and then the caller's. */
    struct symbol_table table;
    text_array warnings;
};

typedef ARRAY(struct module_names) module_names_array;

/* With `store`, it saves each new table at once, and fails, at the end, if it could not. */
bool find_name_tables(const struct profile *profile, module_names_array *modules,
                      const struct symbol_options *options, bool store, struct error *error);

/* NULL if the table lacks it. */
const struct table_address *address_for(const struct symbol_table *table, uint64_t offset);

/* Where the experiment keeps this module's file of that kind. Allocated. */
char *module_stored_path(const struct module *module, const char *suffix);

#endif
