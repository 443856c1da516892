/* Puts a trace into a directory that may hold a user's files. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "exchange/otf2_export.h"
#include "util/files.h"
#include "util/text.h"

#define ANCHOR ARCHIVE_NAME ".otf2"

/* The anchor is the last to come and the first to go, so it never stands for half a trace. */
static const char *const parts[] = {ARCHIVE_NAME, ARCHIVE_NAME ".def", ARCHIVE_NAME ".marker", ANCHOR};
static const char *const location_suffixes[] = {".evt", ".def", ".snap"};

static bool is_anchor(const char *directory)
{
    AUTO_FREE char *path = format_text("%s/" ANCHOR, directory);
    struct stat status;
    struct error unused;
    char start[sizeof "..OTF2"] = "";
    int file = file_open_regular(path, &status, &unused);
    if (file < 0)
        return false;
    bool has_magic =
        read(file, start, sizeof start) == sizeof start && memcmp(start + 2, "OTF2", sizeof "OTF2") == 0;
    close(file);
    return has_magic;
}

static OTF2_ErrorCode keep_quiet(void *context, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)context, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    return code;
}

static bool is_written_by_lockstep(const char *directory)
{
    AUTO_FREE char *path = format_text("%s/" ANCHOR, directory);
    AUTO_FREE char *creator = NULL;
    OTF2_ErrorCallback earlier_callback = OTF2_Error_RegisterCallback(keep_quiet, NULL);
    OTF2_Reader *reader = OTF2_Reader_Open(path);
    if (reader) {
        OTF2_Reader_GetCreator(reader, &creator);
        OTF2_Reader_Close(reader);
    }
    OTF2_Error_RegisterCallback(earlier_callback, NULL);
    return creator && text_starts_with(creator, ARCHIVE_CREATOR);
}

static bool is_of_location(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    for (size_t i = 0; i < COUNT_OF(location_suffixes); i++)
        if (digits > 0 && strcmp(name + digits, location_suffixes[i]) == 0)
            return true;
    return false;
}

static bool holds_only_locations(const char *folder)
{
    text_array names = {0};
    bool is_ours = directory_list(folder, "", &names);
    ARRAY_EACH (name, names)
        is_ours &= is_of_location(*name);
    text_array_free(&names);
    return is_ours;
}

static bool check_destination(const char *directory, struct error *error)
{
    bool has_trace = is_anchor(directory);
    if (has_trace && !is_written_by_lockstep(directory))
        return FAIL(error,
                    "%s holds a trace that Lockstep did not write; move it, or choose another directory",
                    directory);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        AUTO_FREE char *path = format_text("%s/%s", directory, parts[i]);
        struct stat status;
        if (lstat(path, &status) == 0 &&
            !(has_trace &&
              (i == 0 ? S_ISDIR(status.st_mode) && holds_only_locations(path) : S_ISREG(status.st_mode))))
            return FAIL(error,
                        "%s is in the way, and is not just a part of an earlier trace; move it, or choose "
                        "another directory",
                        path);
    }
    return true;
}

static void remove_trace(const char *directory)
{
    for (size_t i = COUNT_OF(parts); i-- > 0;) {
        AUTO_FREE char *path = format_text("%s/%s", directory, parts[i]);
        for (size_t j = 0; i == 0 && j < COUNT_OF(location_suffixes); j++)
            directory_remove_files(path, location_suffixes[j]);
        remove(path);
    }
}

static void discard(struct archive_draft *draft)
{
    remove_trace(draft->path);
    rmdir(draft->path);
    free(draft->path);
}

bool archive_draft_begin(struct archive_draft *draft, const char *destination, struct error *error)
{
    if (!check_destination(destination, error))
        return false;
    *draft = (struct archive_draft){destination,
                                    format_text("%s/" ARCHIVE_NAME TEMPORARY_SUFFIX "-XXXXXX", destination),
                                    mkdir(destination, 0777) == 0};
    if ((draft->made_destination || errno == EEXIST) && mkdtemp(draft->path))
        return true;
    error_set(error, "cannot write a trace into the directory %s: %s", destination, strerror(errno));
    free(draft->path);
    return false;
}

static void free_paths(char **paths)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(paths[i]);
}

static void find_paths(const char *directory, char **paths)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        paths[i] = format_text("%s/%s", directory, parts[i]);
}

static bool move_part(const char *from, const char *to, struct error *error)
{
    return rename(from, to) == 0 || errno == ENOENT ||
           FAIL(error, "cannot move %s to %s: %s", from, to, strerror(errno));
}

/* Nothing is allocated between the first move and the last, so a lack of memory leaves one trace whole.
   If a move fails, the earlier trace is put back. */
static bool exchange_traces(const struct archive_draft *draft, const char *attic, struct error *error)
{
    char *drafted[COUNT_OF(parts)], *shown[COUNT_OF(parts)], *replaced[COUNT_OF(parts)];
    find_paths(draft->path, drafted);
    find_paths(draft->destination, shown);
    find_paths(attic, replaced);
    bool is_moved = true;
    for (size_t i = COUNT_OF(parts); is_moved && i-- > 0;)
        is_moved = move_part(shown[i], replaced[i], error);
    size_t placed = 0;
    while (is_moved && placed < COUNT_OF(parts)) {
        is_moved = move_part(drafted[placed], shown[placed], error);
        placed += is_moved;
    }
    for (size_t i = 0; !is_moved && i < COUNT_OF(parts); i++) {
        if (i < placed)
            rename(shown[i], drafted[i]);
        rename(replaced[i], shown[i]);
    }
    free_paths(drafted);
    free_paths(shown);
    free_paths(replaced);
    return is_moved;
}

static bool commit(const struct archive_draft *draft, struct error *error)
{
    if (!check_destination(draft->destination, error))
        return false;
    AUTO_FREE char *attic = format_text("%s/replaced", draft->path);
    if (mkdir(attic, 0777) != 0)
        return FAIL(error, "cannot write a trace into %s: %s", draft->destination, strerror(errno));
    bool is_exchanged = exchange_traces(draft, attic, error);
    if (is_exchanged)
        remove_trace(attic);
    rmdir(attic);
    return is_exchanged;
}

bool archive_draft_end(struct archive_draft *draft, bool is_complete, struct error *error)
{
    is_complete = is_complete && commit(draft, error);
    discard(draft);
    if (!is_complete && draft->made_destination)
        rmdir(draft->destination);
    return is_complete;
}
