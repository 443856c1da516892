#include "runtime/process/launch.h"

#include <fcntl.h>
#include <unistd.h>

#include "elf/program.h"
#include "runtime/base/mask.h"
#include "runtime/base/text.h"
#include "runtime/process/lifecycle.h"

#define PRELOAD "LD_PRELOAD"

static bool preloads_runtime(const char *list)
{
    return list && runtime_path() && strstr(list, runtime_path());
}

enum launch_obstacle launch_obstacle_of(int directory, const char *path, char *const *environment)
{
    if (!preloads_runtime(text_find_variable(environment, PRELOAD)))
        return OBSTACLE_OWN_ENVIRONMENT;
    enum launch_obstacle obstacle = program_obstacle(directory, path);
    if (obstacle != OBSTACLE_NONE)
        return obstacle;
    if (SYS(SYS_faccessat, AT_FDCWD, runtime_path(), R_OK) < 0)
        return OBSTACLE_RUNTIME_UNREADABLE;
    bool configured =
        text_find_variable(environment, ENV_DIRECTORY) && text_find_variable(environment, ENV_SETTINGS);
    return configured ? OBSTACLE_NONE : OBSTACLE_OWN_ENVIRONMENT;
}

struct launch_record *launch_record(const char *path, pid_t pid, enum launch_obstacle obstacle,
                                    uint64_t start_ns)
{
    if (!process_can_record())
        return NULL;
    struct launch_record record = {store_time_ns(start_ns), (uint32_t)pid, (uint16_t)obstacle, false};
    uint64_t mask = mask_block_all();
    struct launch_record *stored = store_add_live_record(BLOCK_LAUNCH, 0, &record, sizeof record, path);
    if (!stored)
        store_count_loss(0);
    mask_restore(mask);
    return stored;
}

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

size_t launch_environment_room(char *const *environment)
{
    const char *list = text_find_variable(environment, PRELOAD);
    size_t length =
        sizeof PRELOAD + 2 + (list ? strlen(list) : 0) + (runtime_path() ? strlen(runtime_path()) : 0);
    return count_entries(environment) + 2 + length / sizeof(char *);
}

static char *const *replace_list(char *const *environment, const char *list, char *entry, char **room)
{
    size_t count = count_entries(environment);
    for (size_t i = 0; i < count; i++)
        room[i] = text_variable_value(environment[i], PRELOAD) == list ? entry : environment[i];
    room[count] = NULL;
    return room;
}

char *const *launch_environment_with_runtime(char *const *environment, char **room)
{
    const char *list = text_find_variable(environment, PRELOAD);
    if (!list || !runtime_path() || strstr(list, RUNTIME_FILE_NAME) ||
        !text_find_variable(environment, ENV_SETTINGS))
        return environment;
    char *entry = (char *)(room + count_entries(environment) + 1);
    size_t size = sizeof PRELOAD + strlen(list) + strlen(runtime_path()) + 2;
    entry[0] = '\0';
    text_append(entry, size, list - sizeof PRELOAD);
    text_append(entry, size, ":");
    text_append(entry, size, runtime_path());
    return replace_list(environment, list, entry, room);
}

char *const *launch_environment_without_runtime(char *const *environment, char **room)
{
    const char *list = text_find_variable(environment, PRELOAD);
    if (!preloads_runtime(list))
        return environment;
    size_t count = count_entries(environment);
    const char *ours = strstr(list, runtime_path());
    const char *rest = ours + strlen(runtime_path());
    char *entry = (char *)(room + count + 1);
    size_t kept = sizeof PRELOAD + (size_t)(ours - list);
    memcpy(entry, list - sizeof PRELOAD, kept);
    memcpy(entry + kept, rest, strlen(rest) + 1);
    return replace_list(environment, list, entry, room);
}
