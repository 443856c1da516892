#include "experiment/compression.h"

#include "experiment/directory.h"
#include "experiment/process_file.h"
#include "util/files.h"
#include "util/progress.h"

/* Before they are compressed. */
#define MOST_DRAFTED_BYTES ((size_t)64 << 20)

struct draft {
    char *bytes;
    size_t size;
    bool is_whole;
};

void compression_begin(struct compression *compression, const char *experiment,
                       const struct manifest *manifest)
{
    *compression = (struct compression){manifest};
    experiment_list_process_files(experiment, manifest->spool, &compression->paths);
    compression->drafts = allocate(compression->paths.count, sizeof *compression->drafts);
}

void compression_free(struct compression *compression)
{
    for (size_t i = 0; i < compression->paths.count; i++)
        free(compression->drafts[i].bytes);
    free(compression->drafts);
    text_array_free(&compression->paths);
}

static bool may_be_written(const struct compression *compression, const struct process_file *file)
{
    return file->writer == WRITER_RUNNING ||
           (file->writer == WRITER_UNKNOWN &&
            !manifest_find_rank(compression->manifest, file->process.host, file->process.pid));
}

/* A damaged file stays as it is. */
static bool can_be_packed(const struct process_file *file)
{
    return !file->finalized && !file->truncated && file->damaged_places == 0 && file->blocks.count > 0;
}

static bool has_room_for(struct compression *compression, size_t size)
{
    return atomic_fetch_add(&compression->bytes_taken, size) + size <= MOST_DRAFTED_BYTES;
}

static void write_draft(struct process_file *file, struct draft *draft)
{
    FILE *out = checked(open_memstream(&draft->bytes, &draft->size));
    draft->is_whole = process_file_pack(file, out) && !ferror(out);
    draft->is_whole &= fclose(out) == 0;
}

void compression_draft(struct compression *compression)
{
    for (size_t i; (i = compression->files_taken++) < compression->paths.count;) {
        const char *path = compression->paths.items[i];
        struct stat status;
        struct process_file file;
        struct error ignored;
        if (stat(path, &status) != 0 || !has_room_for(compression, (size_t)status.st_size) ||
            process_file_open(&file, path, &ignored) != FILE_OPENED)
            return;
        if (can_be_packed(&file) && !may_be_written(compression, &file))
            write_draft(&file, &compression->drafts[i]);
        process_file_close(&file);
    }
}

static bool replace(struct process_file *file, struct error *error)
{
    struct replacement replacement;
    if (!replacement_begin(&replacement, file->path, error))
        return false;
    if (process_file_pack(file, replacement.stream))
        return replacement_commit(&replacement, error);
    replacement_discard(&replacement);
    return true;
}

static bool compress_file(const struct compression *compression, const char *path, size_t *in_use,
                          struct error *error)
{
    struct process_file file;
    if (process_file_open(&file, path, error) != FILE_OPENED)
        return false;
    bool is_in_use = may_be_written(compression, &file);
    bool succeeded = is_in_use || !can_be_packed(&file) || replace(&file, error);
    *in_use += is_in_use;
    process_file_close(&file);
    return succeeded;
}

bool compression_commit(const struct compression *compression, size_t *in_use, struct error *error)
{
    bool succeeded = true;
    *in_use = 0;
    for (size_t i = 0; i < compression->paths.count; i++) {
        const char *path = compression->paths.items[i];
        const struct draft *draft = &compression->drafts[i];
        progress_show("compressing", i, compression->paths.count);
        succeeded &= draft->is_whole ? file_replace(path, draft->bytes, draft->size, error)
                                     : compress_file(compression, path, in_use, error);
    }
    return succeeded;
}
