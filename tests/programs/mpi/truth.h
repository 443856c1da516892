/* Each rank appends what it really did to truth.txt, and the tests compare the views with that. */
#ifndef LOCKSTEP_TESTS_MPI_TRUTH_H
#define LOCKSTEP_TESTS_MPI_TRUTH_H

#include <fcntl.h>
#include <mpi.h>

#include "planted.h"

#define WORLD MPI_COMM_WORLD
#define DELAY (3 * UNIT / 2)

/* Kept, since it cannot be asked for after MPI_Finalize. */
static inline int world_rank(void)
{
    static int rank = -1;
    if (rank < 0)
        MPI_Comm_rank(WORLD, &rank);
    return rank;
}

static inline int truth_file(void)
{
    static int file = -1;
    if (file < 0)
        file = open("truth.txt", O_WRONLY | O_CREAT | O_APPEND, 0644);
    return file;
}

#define NOTE(kind, format, ...) dprintf(truth_file(), kind " %d " format "\n", world_rank(), __VA_ARGS__)

static inline void note_calls(const char *file, int line, const char *function, const char *text, long calls,
                              long bytes)
{
    int length = 0;
    while (text[length] != '(')
        length++;
    NOTE("call", "%s %d %s %.*s %ld %ld", file, line, function, length, text, calls, bytes);
}

/* The receiver is a world rank. */
static inline void note_messages(int receiver, long bytes_each, long messages)
{
    NOTE("message", "%d %ld %ld", receiver, bytes_each, messages);
}

static inline void check_success(int code, int line)
{
    if (code != MPI_SUCCESS) {
        fprintf(stderr, "line %d: error %d\n", line, code);
        exit(99);
    }
}

/* Makes a call that must have a row in the `mpi` view, with these bytes. */
#define TRACED(bytes, call) \
    (check_success(call, __LINE__), note_calls(__FILE__, __LINE__, __func__, #call, 1, bytes))

/* The same for a call that sends a message. */
#define SENDS(receiver, bytes, call)                                                           \
    (check_success(call, __LINE__), note_calls(__FILE__, __LINE__, __func__, #call, 1, bytes), \
     note_messages(receiver, bytes, 1))

/* Repeats a call until the condition holds. */
#define POLL(condition, call)                                      \
    do {                                                           \
        long polls = 0;                                            \
        do                                                         \
            polls++, call;                                         \
        while (!(condition));                                      \
        note_calls(__FILE__, __LINE__, __func__, #call, polls, 0); \
    } while (0)

/* A busy machine lets ranks out of a barrier at different times, so a planted wait is also measured. */
#define TIMED(kind, ...)                                      \
    do {                                                      \
        long entered = wall_usec();                           \
        __VA_ARGS__;                                          \
        NOTE(kind, "%s %d %ld", __func__, __LINE__, entered); \
    } while (0)
#define WAITS(statement) TIMED("waits", statement)
#define ARRIVES(statement) TIMED("arrives", statement)

#endif
