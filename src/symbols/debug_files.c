#include "symbols/debug_files.h"

#include <string.h>
#include <unistd.h>

#include "util/memory.h"
#include "util/text.h"

/* Marks a module, since libdw asks once for symbols and again for lines. */
static char has_no_debug_file;

static bool folder_has(const char *root, const char *folder, const char *name)
{
    AUTO_FREE char *path = format_text("%s%s/%s", root, folder, name);
    return access(path, F_OK) == 0;
}

/* For /usr/bin these are .debug in it, and usr/bin, bin and the top of the system's folder. */
static bool debug_folders_have(const char *folder, const char *name)
{
    for (const char *tail = strchr(folder, '/'); tail; tail = strchr(tail + 1, '/'))
        if (folder_has(SYSTEM_DEBUG_FOLDER, tail, name))
            return true;
    return folder_has(SYSTEM_DEBUG_FOLDER, "", name) || folder_has(folder, "/.debug", name);
}

static bool has_candidate(const char *path, const char *link)
{
    const char *own_name = path_base_name(path);
    AUTO_FREE char *folder = format_text("%.*s.", (int)(own_name - path), path);
    AUTO_FREE char *name = link ? copy_text(link) : format_text("%s.debug", own_name);
    return folder_has("", folder, name) || debug_folders_have(folder, name) ||
           (!link && debug_folders_have(folder, own_name));
}

int find_local_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                          const char *path, const char *link, GElf_Word checksum, char **found_path)
{
    bool is_shared_part = link && !checksum; /* of a debug file that is already open, as dwz makes */
    if (!is_shared_part && path) {
        if (*data == &has_no_debug_file)
            return -1;
        int file = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found_path);
        if (file >= 0)
            return file;
        AUTO_FREE char *target = realpath(path, NULL);
        if (!has_candidate(path, link) &&
            !(target && strcmp(target, path) != 0 && has_candidate(target, link))) {
            *data = &has_no_debug_file;
            return -1;
        }
    }
    return dwfl_standard_find_debuginfo(module, data, name, base, path, link, checksum, found_path);
}
