#include "experiment/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "experiment/directory.h"
#include "experiment/process_file.h"
#include "experiment/roster.h"
#include "util/files.h"
#include "util/text.h"

#define SPOOL_PREFIX "lockstep-spool-"
#define PIECE_SIZE 65536

char *spool_create(const char *parent, struct error *error)
{
    AUTO_FREE char *pattern = format_text("%s/" SPOOL_PREFIX "XXXXXX", parent);
    char *spool = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!spool)
        error_set(error, "cannot spool in %s: %s; give --spool a writable local directory", parent,
                  strerror(errno));
    return spool;
}

static bool make_link(const char *spool, const char *link, struct error *error)
{
    return symlink(spool, link) == 0 ||
           FAIL(error, "cannot create the link %s: %s; choose another place with -o", link, strerror(errno));
}

static char *rank_link(const char *spool, const char *experiment)
{
    return format_text("%s/" ROSTER_FOLDER "/%s" SPOOL_LINK_SUFFIX, experiment, path_base_name(spool));
}

bool spool_link(const char *spool, const char *experiment, struct error *error)
{
    AUTO_FREE char *link = format_text("%s/" SPOOL_LINK_NAME, experiment);
    return make_link(spool, link, error);
}

bool spool_link_for_rank(const char *spool, const char *experiment, struct error *error)
{
    AUTO_FREE char *link = rank_link(spool, experiment);
    return make_link(spool, link, error);
}

void spool_list_for_ranks(const char *experiment, text_array *spools)
{
    AUTO_FREE char *folder = format_text("%s/" ROSTER_FOLDER, experiment);
    text_array names = {0};
    directory_list(folder, SPOOL_LINK_SUFFIX, &names);
    ARRAY_EACH (name, names) {
        AUTO_FREE char *link = format_text("%s/%s", folder, *name);
        char spool[PATH_MAX] = "";
        if (readlink(link, spool, sizeof spool - 1) > 0)
            ARRAY_PUSH(*spools, copy_text(spool));
    }
    text_array_free(&names);
}

static bool has_same_contents(const struct process_file *file, const char *path)
{
    char ours[PIECE_SIZE];
    char theirs[PIECE_SIZE];
    struct stat status;
    struct error ignored;
    int copy = file_open_regular(path, &status, &ignored);
    bool same = copy >= 0 && (uint64_t)status.st_size == file->size;
    for (off_t at = 0; same && (uint64_t)at < file->size; at += PIECE_SIZE) {
        ssize_t got = pread(file->descriptor, ours, sizeof ours, at);
        same = got > 0 && pread(copy, theirs, sizeof theirs, at) == got &&
               memcmp(ours, theirs, (size_t)got) == 0;
    }
    if (copy >= 0)
        close(copy);
    return same;
}

/* A block's header is read before its payload, so the copy of a growing file is whole up to some moment. */
static bool copy_file(const struct process_file *file, const char *path, struct error *error)
{
    char piece[PIECE_SIZE];
    struct replacement replacement;
    if (!replacement_begin(&replacement, path, error))
        return false;
    ssize_t got;
    for (off_t at = 0; (got = pread(file->descriptor, piece, sizeof piece, at)) > 0; at += got)
        fwrite(piece, 1, (size_t)got, replacement.stream);
    if (got == 0)
        return replacement_commit(&replacement, error);
    error_set(error, "cannot read the spool's copy of %s: %s", path, strerror(errno));
    replacement_discard(&replacement);
    return false;
}

static bool copy_all(const char *spool, const char *experiment, bool *in_use, text_array *names,
                     struct error *error)
{
    /* The path comes from a file, and files under it are about to be removed. */
    if (text_starts_with(path_base_name(spool), SPOOL_PREFIX))
        directory_list(spool, PROCESS_FILE_SUFFIX, names);
    ARRAY_EACH (name, *names) {
        AUTO_FREE char *source = format_text("%s/%s", spool, *name);
        AUTO_FREE char *target = format_text("%s/" PROCESSES_FOLDER "/%s", experiment, *name);
        struct process_file file;
        if (process_file_open(&file, source, error) != FILE_OPENED)
            return false;
        *in_use |= file.writer != WRITER_GONE;
        bool copied = has_same_contents(&file, target) || copy_file(&file, target, error);
        process_file_close(&file);
        if (!copied)
            return false;
    }
    return true;
}

bool spool_copy(const char *spool, const char *experiment, struct error *error)
{
    text_array names = {0};
    bool in_use = false;
    bool copied = copy_all(spool, experiment, &in_use, &names, error);
    text_array_free(&names);
    return copied;
}

bool spool_collect(const char *spool, const char *experiment, struct error *error)
{
    text_array names = {0};
    bool in_use = false;
    struct error cause;
    bool copied = copy_all(spool, experiment, &in_use, &names, &cause) ||
                  FAIL(error, "%s; the samples are still in %s on this host", cause.message, spool);
    if (copied && !in_use && text_starts_with(path_base_name(spool), SPOOL_PREFIX)) {
        ARRAY_EACH (name, names) {
            AUTO_FREE char *source = format_text("%s/%s", spool, *name);
            unlink(source);
        }
        AUTO_FREE char *link = format_text("%s/" SPOOL_LINK_NAME, experiment);
        AUTO_FREE char *ranks_link = rank_link(spool, experiment);
        if (rmdir(spool) == 0 && unlink(ranks_link) != 0)
            unlink(link);
    }
    text_array_free(&names);
    return copied;
}
