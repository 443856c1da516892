/* The folder in which the `run`s of one job's ranks find each other. Everything that they must agree on is
   the exclusive creation of a file, which also holds on a network file system. */
#ifndef LOCKSTEP_EXPERIMENT_ROSTER_H
#define LOCKSTEP_EXPERIMENT_ROSTER_H

#include "experiment/manifest.h"
#include "job/launchers.h"

#define ROSTER_FOLDER "job"

/* Opens a new experiment to the ranks of the job with this key, and enrols the first. */
bool roster_create(const char *experiment, uint64_t key, int64_t rank, struct error *error);
void roster_remove(const char *experiment);
/* When the roster of that job was made; -1 if the experiment has none. */
int64_t roster_creation_ns(const char *experiment, uint64_t key);

/* The launcher's daemon under which a rank of this host has enrolled. False if none is noted. */
bool roster_find_daemon(const char *experiment, const char *host, struct daemon *daemon);
void roster_note_daemon(const char *experiment, const char *host, struct daemon daemon);
/* False, with errno, if it cannot be done: EEXIST if this rank has been here before. */
bool roster_enrol(const char *experiment, int64_t rank);
/* Tells `roster_is_held` that this process still works there. It is a hint, as locks may not work. */
void roster_hold(const char *experiment);
bool roster_is_held(const char *experiment);

void roster_sign_off(const char *experiment, const struct rank_ending *ending);
/* Adds the endings that are there, in the order of the ranks. */
void roster_read(const char *experiment, struct manifest *manifest);

struct census {
    int64_t enrolled;
    int64_t ended;
    bool has_closer; /* some rank has taken on the finalizing, perhaps before the last ones enrolled */
    bool is_closing; /* one is at it now */
    bool is_claimed; /* one has taken it on for all who have enrolled */
    bool is_closed;  /* and is done */
};

struct census roster_count(const char *experiment);
/* True for only one of those who have counted that many ranks. It then calls the next. */
bool roster_claim_closing(const char *experiment, int64_t enrolled);
void roster_end_closing(const char *experiment, int64_t enrolled);
/* True for only one caller. */
bool roster_claim_summary(const char *experiment);

#endif
