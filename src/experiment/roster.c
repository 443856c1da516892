#include "experiment/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "format/hash.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

#define KEY_SUFFIX ".key"
#define HOST_SUFFIX ".host"
#define START_SUFFIX ".start"
#define END_SUFFIX ".end"
#define CLOSING_SUFFIX ".closing"
#define CLOSED_SUFFIX ".closed"
#define SUMMARY_NAME "summary.claim"
#define HOLD_NAME "run.lock"
#define LONGEST_DAEMON_NOTE 64

static char *entry(const char *experiment, const char *name)
{
    return format_text("%s/" ROSTER_FOLDER "/%s", experiment, name);
}

static char *numbered_entry(const char *experiment, int64_t number, const char *suffix)
{
    return format_text("%s/" ROSTER_FOLDER "/%" PRId64 "%s", experiment, number, suffix);
}

static char *key_entry(const char *experiment, uint64_t key)
{
    return format_text("%s/" ROSTER_FOLDER "/%016" PRIx64 KEY_SUFFIX, experiment, key);
}

/* Takes the allocated path. An empty file needs no space on a full disk. */
static bool create_once(char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int cause = errno;
    if (file >= 0)
        close(file);
    free(path);
    errno = cause;
    return file >= 0;
}

bool roster_create(const char *experiment, uint64_t key, int64_t rank, struct error *error)
{
    AUTO_FREE char *folder = entry(experiment, "");
    return (mkdir(folder, 0777) == 0 && create_once(entry(experiment, HOLD_NAME)) &&
            roster_enrol(experiment, rank) && create_once(key_entry(experiment, key))) ||
           FAIL(error, "cannot create %s: %s; choose another place with -o", folder, strerror(errno));
}

/* It is moved away first, or a rank could enrol under a number that has just been removed. */
void roster_remove(const char *experiment)
{
    AUTO_FREE char *folder = format_text("%s/" ROSTER_FOLDER, experiment);
    AUTO_FREE char *aside = format_text("%s.%" PRIx64 TEMPORARY_SUFFIX, folder, now_ns());
    AUTO_FREE char *hold = entry(experiment, HOLD_NAME);
    const char *suffixes[] = {KEY_SUFFIX,    HOST_SUFFIX,  START_SUFFIX, END_SUFFIX,        CLOSING_SUFFIX,
                              CLOSED_SUFFIX, SUMMARY_NAME, HOLD_NAME,    SPOOL_LINK_SUFFIX, TEMPORARY_SUFFIX};
    if (access(hold, F_OK) != 0 || rename(folder, aside) != 0) {
        rmdir(folder);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        directory_remove_files(aside, suffixes[i]);
    rmdir(aside);
}

int64_t roster_creation_ns(const char *experiment, uint64_t key)
{
    AUTO_FREE char *path = key_entry(experiment, key);
    struct stat status;
    return stat(path, &status) == 0 ? timespec_ns(status.st_mtim) : -1;
}

static char *host_entry(const char *experiment, const char *host)
{
    return format_text("%s/" ROSTER_FOLDER "/%016" PRIx64 HOST_SUFFIX, experiment,
                       hash_bytes(0, host, strlen(host)));
}

bool roster_find_daemon(const char *experiment, const char *host, struct daemon *daemon)
{
    AUTO_FREE char *path = host_entry(experiment, host);
    byte_array text = {0};
    struct error ignored;
    bool found = file_read(path, LONGEST_DAEMON_NOTE, &text, &ignored) &&
                 sscanf((char *)text.items, "%" SCNu64 " %" SCNu64, &daemon->pid, &daemon->birth_ticks) == 2;
    free(text.items);
    return found;
}

void roster_note_daemon(const char *experiment, const char *host, struct daemon daemon)
{
    AUTO_FREE char *path = host_entry(experiment, host);
    AUTO_FREE char *text = format_text("%" PRIu64 " %" PRIu64 "\n", daemon.pid, daemon.birth_ticks);
    struct error ignored;
    if (daemon.pid && access(path, F_OK) != 0)
        file_replace(path, text, strlen(text), &ignored);
}

bool roster_enrol(const char *experiment, int64_t rank)
{
    return create_once(numbered_entry(experiment, rank, START_SUFFIX));
}

void roster_hold(const char *experiment)
{
    AUTO_FREE char *path = entry(experiment, HOLD_NAME);
    flock(open(path, O_RDONLY | O_CLOEXEC), LOCK_SH);
}

bool roster_is_held(const char *experiment)
{
    AUTO_FREE char *path = entry(experiment, HOLD_NAME);
    int file = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    bool is_held = file >= 0 && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (file >= 0)
        close(file);
    return is_held;
}

void roster_sign_off(const char *experiment, const struct rank_ending *ending)
{
    AUTO_FREE char *path = numbered_entry(experiment, ending->rank, END_SUFFIX);
    if (!rank_ending_write(path, ending))
        create_once(copy_text(path));
}

static int compare_ranks(const void *left, const void *right)
{
    return ORDER(((const struct rank_ending *)left)->rank, ((const struct rank_ending *)right)->rank);
}

void roster_read(const char *experiment, struct manifest *manifest)
{
    AUTO_FREE char *folder = entry(experiment, "");
    text_array names = {0};
    directory_list(folder, END_SUFFIX, &names);
    ARRAY_EACH (name, names) {
        AUTO_FREE char *path = entry(experiment, *name);
        struct rank_ending ending;
        if (rank_ending_read(path, &ending))
            ARRAY_PUSH(manifest->ranks, ending);
    }
    text_array_free(&names);
    ARRAY_SORT(manifest->ranks, compare_ranks);
}

struct census roster_count(const char *experiment)
{
    AUTO_FREE char *folder = entry(experiment, "");
    text_array names = {0};
    struct census census = {0};
    int64_t closings = 0;
    int64_t closed = 0;
    int64_t most_claimed = 0;
    int64_t most_closed = 0;
    directory_list(folder, "", &names);
    ARRAY_EACH (name, names) {
        census.enrolled += text_ends_with(*name, START_SUFFIX);
        census.ended += text_ends_with(*name, END_SUFFIX);
        closings += text_ends_with(*name, CLOSING_SUFFIX);
        closed += text_ends_with(*name, CLOSED_SUFFIX);
        if (text_ends_with(*name, CLOSING_SUFFIX))
            most_claimed = later(most_claimed, strtoll(*name, NULL, 10));
        if (text_ends_with(*name, CLOSED_SUFFIX))
            most_closed = later(most_closed, strtoll(*name, NULL, 10));
    }
    text_array_free(&names);
    census.has_closer = closings > 0;
    census.is_closing = closings > closed;
    census.is_claimed = closings > 0 && most_claimed >= census.enrolled;
    census.is_closed = closed > 0 && most_closed >= census.enrolled;
    return census;
}

bool roster_claim_closing(const char *experiment, int64_t enrolled)
{
    return create_once(numbered_entry(experiment, enrolled, CLOSING_SUFFIX));
}

void roster_end_closing(const char *experiment, int64_t enrolled)
{
    create_once(numbered_entry(experiment, enrolled, CLOSED_SUFFIX));
}

bool roster_claim_summary(const char *experiment)
{
    return create_once(entry(experiment, SUMMARY_NAME));
}
