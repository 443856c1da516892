/* Where libdw looks for a binary's separate debug information. */
#ifndef LOCKSTEP_SYMBOLS_DEBUG_FILES_H
#define LOCKSTEP_SYMBOLS_DEBUG_FILES_H

#include <elfutils/libdwfl.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define DEFAULT_DEBUG_PATH ":.debug:" SYSTEM_DEBUG_FOLDER

/* Finds what dwfl_standard_find_debuginfo finds in the default path. But where that finds nothing, it loads
   its network client with thirty libraries, which takes 10 ms even if there is no server to ask. */
int find_local_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                          const char *path, const char *link, GElf_Word checksum, char **found_path);

#endif
