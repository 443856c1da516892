#include "launch/origin.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job/processes.h"
#include "util/text.h"

#define MOST_ANCESTORS 64
#define TICKS_OF_ONE_LAUNCH 20

/* The shell of `srun --pty bash` has the variables of a rank. */
static bool is_interactive_step(void)
{
    return getenv("SLURM_PTY_PORT") && isatty(STDIN_FILENO);
}

bool origin_find(struct origin *origin)
{
    *origin = (struct origin){.drops_last_output = getenv("OMPI_COMM_WORLD_RANK") != NULL};
    if (!job_identify(environ, &origin->job) || is_interactive_step())
        return false;
    struct process_facts ancestor = {0};
    for (int i = 0; i < MOST_ANCESTORS && !origin->daemon.pid && process_climb(&ancestor); i++) {
        const char *name = path_base_name(ancestor.words);
        if (!is_launcher(name))
            continue;
        origin->daemon = (struct daemon){ancestor.pid, ancestor.birth_ticks};
        bool is_front = text_starts_with(name, "mpi") || text_ends_with(name, "run");
        origin->console = origin->drops_last_output && is_front ? (pid_t)ancestor.pid : 0;
    }
    return true;
}

/* One launch has several daemons on a host that it knows by several names. */
bool origin_succeeds(const struct origin *origin, struct daemon other)
{
    struct process_facts facts;
    int64_t ticks_apart = llabs((int64_t)(origin->daemon.birth_ticks - other.birth_ticks));
    return origin->daemon.pid && ticks_apart > TICKS_OF_ONE_LAUNCH &&
           !(process_look_up(other.pid, &facts) && facts.birth_ticks == other.birth_ticks &&
             !facts.has_ended);
}

int origin_open_console(const struct origin *origin)
{
    struct stat own;
    if (!origin->console || fstat(STDERR_FILENO, &own) != 0 || !S_ISFIFO(own.st_mode))
        return -1;
    AUTO_FREE char *path = format_text("/proc/%d/fd/%d", origin->console, STDERR_FILENO);
    /* Without a reader, opening a pipe would block. */
    int console = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (console >= 0)
        fcntl(console, F_SETFL, O_APPEND);
    return console;
}
