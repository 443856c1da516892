/* What happens around the start of another program: the record of it, and an environment it can bear. */
#ifndef LOCKSTEP_RUNTIME_PROCESS_LAUNCH_H
#define LOCKSTEP_RUNTIME_PROCESS_LAUNCH_H

#include <stdbool.h>
#include <sys/types.h>

#include "format/records.h"

enum launch_obstacle launch_obstacle_of(int directory, const char *path, char *const *environment);

/* Returns the record, so that a failure can be noted, or NULL. */
struct launch_record *launch_record(const char *path, pid_t pid, enum launch_obstacle obstacle,
                                    uint64_t start_ns);

/* Room, in pointers, for a copy of the environment whose LD_PRELOAD has or lacks the runtime. The caller
   takes it from its stack: after vfork there is no other memory. */
size_t launch_environment_room(char *const *environment);
/* For a rank whose LD_PRELOAD the user has set on the launcher's command line. */
char *const *launch_environment_with_runtime(char *const *environment, char **room);
char *const *launch_environment_without_runtime(char *const *environment, char **room);

#endif
