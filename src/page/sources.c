#include "symbols/sources.h"

#include <string.h>

#include "model/name_tables.h"
#include "page/parts.h"
#include "util/text.h"

/* Source shrinks to under half, so this is at most a quarter of the page. */
#define PAGE_BYTES_FOR_A_LETTER 2

struct file {
    const char *path;
    const struct module *module;
    int64_t time_ns;
};

typedef ARRAY(struct file) file_array;

static int compare_files(const void *left, const void *right)
{
    const struct file *a = left;
    const struct file *b = right;
    return a->time_ns != b->time_ns ? ORDER(b->time_ns, a->time_ns) : strcmp(a->path, b->path);
}

static file_array list_files(const struct stacks *stacks)
{
    const struct profile *profile = stacks->draft->profile;
    AUTO_FREE int64_t *total_ns = allocate(stacks->nodes.count, sizeof *total_ns);
    struct map file_by_path = {0};
    file_array files = {0};
    for (size_t i = stacks->nodes.count; i-- > 0;) {
        const struct stack_node *node = &stacks->nodes.items[i];
        total_ns[i] += node->self_ns;
        if (node->parent != NO_INDEX)
            total_ns[node->parent] += total_ns[i];
        if (!node->frame.file)
            continue;
        const struct module *module =
            &profile->modules.items[profile->functions.items[node->frame.function].module];
        uint32_t index = map_intern(&file_by_path, (uintptr_t)node->frame.file, 0, (uint32_t)files.count);
        if (index >= files.count)
            ARRAY_PUSH(files, (struct file){node->frame.file, module});
        files.items[index].time_ns += total_ns[i];
    }
    map_free(&file_by_path);
    ARRAY_SORT(files, compare_files);
    return files;
}

void draft_add_sources(struct stacks *stacks, bool with_text)
{
    struct draft *draft = stacks->draft;
    file_array files = list_files(stacks);
    struct sheet sheet = {"sources", "path text remark"};
    size_t room = draft->most_bytes / PAGE_BYTES_FOR_A_LETTER;
    size_t left_out = 0;
    ARRAY_EACH (file, files) {
        if (file->module->role != ROLE_USER || !source_is_users(file->path, file->module->path))
            continue;
        AUTO_FREE char *archive = module_stored_path(file->module, SOURCE_FILE_SUFFIX);
        struct source_text source = {0};
        struct error error;
        bool is_read =
            with_text && sources_read(archive, file->path, file->module->binary_mtime_ns, &source, &error);
        bool fits = is_read && strlen(source.text) <= room;
        room -= fits ? strlen(source.text) : 0;
        left_out += is_read && !fits;
        SHEET_ADD(&sheet, draft_text(draft, file->path), draft_text(draft, fits ? source.text : NULL),
                  draft_text(draft, !with_text ? "The page was made with --no-source."
                                    : !is_read ? error.message
                                    : !fits    ? "Its text did not fit the page; raise --max-size."
                                    : source.newer_than_binary
                                        ? "The file is newer than the program, so its lines may have moved."
                                        : NULL));
        free(source.text);
    }
    payload_take_sheet(&draft->payload, &sheet);
    if (left_out > 0)
        ARRAY_PUSH(draft->omissions, format_text("The text of %zu source %s is left out.", left_out,
                                                 plural(left_out, "file", "files")));
    free(files.items);
}
