#include "experiment/directory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "experiment/process_file.h"
#include "experiment/roster.h"
#include "experiment/spool.h"
#include "format/mpe.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

#define LONGEST_PROGRAM_NAME 200
#define MAX_NUMBER_CLASHES 10000
#define PATIENCE_FOR_FINALIZING_NS (12 * NS_PER_S)
#define POLL_NS (10 * NS_PER_MS)

static bool has_entry(const char *directory, const char *name, struct stat *status)
{
    AUTO_FREE char *path = format_text("%s/%s", directory, name);
    return stat(path, status) == 0;
}

static bool is_experiment(const char *path)
{
    struct stat status;
    if (has_entry(path, MANIFEST_NAME, &status) && has_entry(path, PROCESSES_FOLDER, &status))
        return true;
    /* One of the two may have been lost. */
    struct manifest manifest;
    struct error ignored;
    text_array files = {0};
    experiment_list_process_files(path, NULL, &files);
    bool found = files.count > 0 || manifest_read(path, &manifest, &ignored) != MANIFEST_DAMAGED;
    if (files.count == 0)
        manifest_free(&manifest);
    text_array_free(&files);
    return found;
}

bool experiment_check(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || (S_ISDIR(status.st_mode) && access(path, R_OK | X_OK) != 0))
        return FAIL(error, "%s: %s; name an experiment that `lockstep run` made", path, strerror(errno));
    AUTO_FREE char *folder = format_text("%s/" PROCESSES_FOLDER, path);
    if (access(folder, R_OK | X_OK) != 0 && errno == EACCES)
        return FAIL(error, "%s: %s; ask its owner for access", folder, strerror(errno));
    if (!is_experiment(path))
        return FAIL(error, "%s: not an experiment; name a directory that `lockstep run` made", path);
    return true;
}

struct listed_file {
    char *path;
    bool is_copy;
};

typedef ARRAY(struct listed_file) listed_array;

static void list_folder(const char *folder, bool is_copy, listed_array *files)
{
    text_array names = {0};
    directory_list(folder, PROCESS_FILE_SUFFIX, &names);
    ARRAY_EACH (name, names)
        ARRAY_PUSH(*files, (struct listed_file){format_text("%s/%s", folder, *name), is_copy});
    text_array_free(&names);
}

static int compare_listed(const void *left, const void *right)
{
    const struct listed_file *a = left;
    const struct listed_file *b = right;
    int names = strcmp(path_base_name(a->path), path_base_name(b->path));
    return names ? names : ORDER(a->is_copy, b->is_copy);
}

void experiment_list_process_files(const char *path, const char *spool, text_array *paths)
{
    AUTO_FREE char *folder = format_text("%s/" PROCESSES_FOLDER, path);
    text_array spools = {0};
    listed_array files = {0};
    if (spool)
        ARRAY_PUSH(spools, copy_text(spool));
    spool_list_for_ranks(path, &spools);
    ARRAY_EACH (each, spools)
        list_folder(*each, false, &files);
    list_folder(folder, true, &files);
    ARRAY_SORT(files, compare_listed);
    const char *previous = "";
    ARRAY_EACH (file, files) {
        if (strcmp(path_base_name(file->path), previous) == 0) {
            free(file->path);
            continue;
        }
        previous = path_base_name(file->path);
        ARRAY_PUSH(*paths, file->path);
    }
    free(files.items);
    text_array_free(&spools);
}

bool experiment_is_being_recorded(const char *path)
{
    struct manifest manifest;
    struct error ignored;
    text_array paths = {0};
    bool running = false;
    manifest_read(path, &manifest, &ignored);
    experiment_list_process_files(path, manifest.spool, &paths);
    ARRAY_EACH (each, paths) {
        struct process_file file;
        if (process_file_open(&file, *each, &ignored) == FILE_OPENED) {
            /* The daemon of a rank that was started alone outlives it, and writes nothing. */
            running |= file.writer == WRITER_RUNNING && !(file.process.flags & PROCESS_LAUNCHER);
            process_file_close(&file);
        }
    }
    text_array_free(&paths);
    manifest_free(&manifest);
    return running;
}

static void remove_folder(const char *path, const char *name)
{
    AUTO_FREE char *folder = format_text("%s/%s", path, name);
    const char *suffixes[] = {PROCESS_FILE_SUFFIX, SYMBOL_FILE_SUFFIX, SOURCE_FILE_SUFFIX, DERIVED_SUFFIX,
                              EXCHANGE_SUFFIX,     LEGEND_SUFFIX,      TEMPORARY_SUFFIX};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        directory_remove_files(folder, suffixes[i]);
    rmdir(folder);
}

void experiment_empty(const char *path)
{
    AUTO_FREE char *manifest = format_text("%s/" MANIFEST_NAME, path);
    AUTO_FREE char *spool = format_text("%s/" SPOOL_LINK_NAME, path);
    AUTO_FREE char *notes = format_text("%s/" NOTES_NAME, path);
    roster_remove(path);
    remove_folder(path, PROCESSES_FOLDER);
    remove_folder(path, SYMBOLS_FOLDER);
    remove_folder(path, DERIVED_FOLDER);
    unlink(manifest);
    unlink(spool);
    unlink(notes);
}

static bool fail_to_create(const char *path, struct error *error)
{
    return FAIL(error, "cannot create the experiment %s: %s; choose a writable place with -o", path,
                strerror(errno));
}

/* Of two runs that want one directory, only one can make this folder. */
static bool claim(const char *path, struct error *error)
{
    AUTO_FREE char *folder = format_text("%s/" PROCESSES_FOLDER, path);
    return mkdir(folder, 0777) == 0 || fail_to_create(path, error);
}

/* A job that its launcher has killed is finalized a moment after the launcher has ended. */
static bool is_in_use(const char *path)
{
    if (experiment_is_being_recorded(path))
        return true;
    for (int64_t deadline_ns = now_ns() + PATIENCE_FOR_FINALIZING_NS; roster_is_held(path); sleep_ns(POLL_NS))
        if (now_ns() >= deadline_ns)
            return true;
    return false;
}

static bool clear_existing(const char *path, bool replace, struct error *error)
{
    text_array names = {0};
    bool empty = directory_list(path, "", &names) &&
                 (names.count == 0 || (names.count == 1 && strcmp(names.items[0], TURN_NAME) == 0));
    text_array_free(&names);
    if (empty)
        return true;
    if (!is_experiment(path))
        return FAIL(error, "%s exists and is not an experiment; choose another name with -o", path);
    if (!replace)
        return FAIL(error, "%s exists; remove it, choose another name with -o, or use `lockstep run --force`",
                    path);
    if (is_in_use(path))
        return FAIL(error, "%s is still being recorded; wait for that run, or choose another name with -o",
                    path);
    if (access(path, W_OK) != 0)
        return fail_to_create(path, error);
    experiment_empty(path);
    return true;
}

bool experiment_create(const char *path, bool replace, struct error *error)
{
    if (mkdir(path, 0777) == 0)
        return claim(path, error);
    return errno == EEXIST ? clear_existing(path, replace, error) && claim(path, error)
                           : fail_to_create(path, error);
}

unsigned long experiment_highest_number(const char *prefix, const char *suffix)
{
    text_array names = {0};
    unsigned long highest = 0;
    const char *start = path_base_name(prefix);
    AUTO_FREE char *folder = format_text("%.*s.", (int)(start - prefix), prefix);
    directory_list(folder, suffix, &names);
    ARRAY_EACH (name, names) {
        char *end = *name;
        unsigned long number = text_starts_with(*name, start) ? strtoul(*name + strlen(start), &end, 10) : 0;
        if (strcmp(end, suffix) == 0 && number > highest && number < UINT32_MAX)
            highest = number;
    }
    text_array_free(&names);
    return highest;
}

char *experiment_create_numbered(const char *program, struct error *error)
{
    AUTO_FREE char *prefix = format_text("%.*s.", LONGEST_PROGRAM_NAME, path_base_name(program));
    unsigned long highest = experiment_highest_number(prefix, EXPERIMENT_SUFFIX);
    for (unsigned long step = 1;; step++) {
        AUTO_FREE char *path = format_text("%s%lu" EXPERIMENT_SUFFIX, prefix, highest + step);
        if (mkdir(path, 0777) == 0)
            return claim(path, error) ? copy_text(path) : NULL;
        if (errno != EEXIST || step == MAX_NUMBER_CLASHES) {
            fail_to_create(path, error);
            return NULL;
        }
    }
}

static int64_t start_time_ns(const char *path)
{
    struct manifest manifest;
    struct error ignored;
    struct stat status;
    bool known = manifest_read(path, &manifest, &ignored) == MANIFEST_READ;
    int64_t start_ns = known                      ? manifest.start_realtime_ns
                       : stat(path, &status) == 0 ? timespec_ns(status.st_mtim)
                                                  : 0;
    manifest_free(&manifest);
    return start_ns;
}

char *experiment_find_newest(struct error *error)
{
    text_array names = {0};
    const char *newest = NULL;
    int64_t newest_ns = 0;
    directory_list(".", "", &names);
    ARRAY_EACH (name, names) {
        int64_t start_ns = is_experiment(*name) ? start_time_ns(*name) : -1;
        if (start_ns >= newest_ns) {
            newest = *name;
            newest_ns = start_ns;
        }
    }
    char *found = newest ? copy_text(newest) : NULL;
    text_array_free(&names);
    if (!found)
        error_set(error,
                  "no experiment in this directory; name one, or make one with `lockstep run COMMAND`");
    return found;
}
