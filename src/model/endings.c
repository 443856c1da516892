#include "model/endings.h"

#include <string.h>

#include "experiment/process_file.h"

bool find_watched_ending(const struct manifest *manifest, const struct process_record *process,
                         struct watched_ending *ending)
{
    const struct rank_ending *rank = manifest_find_rank(manifest, process->host, process->pid);
    if (rank) {
        *ending = (struct watched_ending){rank->end_ns, (int)rank->signal, (int)rank->exit_code};
        return true;
    }
    *ending = (struct watched_ending){manifest->wall_ns, (int)manifest->signal, (int)manifest->exit_code};
    return manifest_has_end(manifest) && manifest->host && strcmp(manifest->host, process->host) == 0 &&
           process->pid == manifest->pid;
}

static void add_launch(struct reading *reading, const char *host, const char *path, int64_t pid,
                       int64_t obstacle)
{
    ARRAY_PUSH(reading->launches,
               (struct launch){profile_text(reading->profile, host), profile_text(reading->profile, path), 0,
                               (uint32_t)pid, (uint32_t)(obstacle % OBSTACLE_COUNT)});
}

void add_watched_launches(struct reading *reading, bool has_no_files)
{
    const struct manifest *manifest = reading->manifest;
    if (!manifest->host)
        return;
    const char *command = manifest->command.items[0];
    ARRAY_EACH (rank, manifest->ranks)
        if (rank->pid && !rank->run_killed)
            add_launch(reading, rank->host, rank->program, rank->pid, rank->obstacle);
    if (manifest->ranks.count == 0 &&
        (manifest->pid || (has_no_files && manifest->obstacle != OBSTACLE_NONE)))
        add_launch(reading, manifest->host, command, manifest->pid, manifest->obstacle);
}

/* A launcher records only the programs that cannot be followed. */
void read_launcher(struct reading *reading, const char *path)
{
    struct process_file file;
    struct error ignored;
    if (process_file_open(&file, path, &ignored) != FILE_OPENED)
        return;
    ARRAY_EACH (block, file.blocks) {
        struct launch_record record;
        AUTO_FREE char *program = NULL;
        if (block->header.kind == BLOCK_LAUNCH &&
            process_file_read_record(&file, block, &record, sizeof record, &program))
            add_launch(reading, file.process.host, program, 0, record.obstacle);
    }
    process_file_close(&file);
}
