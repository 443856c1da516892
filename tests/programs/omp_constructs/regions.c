/* Parallel regions of every shape, and processes that fork or end in one. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parts.h"

#define DEPTH 300

atomic_int visits[TURNS];

static void run_team(int size)
{
    atomic_int members = 0;
#pragma omp parallel num_threads(size)
    {
        CHECK(omp_get_num_threads() == size);
        members += 1 << omp_get_thread_num();
#pragma omp barrier
        CHECK(members == (1 << size) - 1);
    }
    CHECK(members == (1 << size) - 1);
}

static void nest(void)
{
#pragma omp parallel
    {
        int outer = omp_get_thread_num();
#pragma omp parallel num_threads(2)
        {
            CHECK(omp_get_active_level() == 2 && omp_get_ancestor_thread_num(1) == outer);
            visits[2 * outer + omp_get_thread_num()]++;
        }
        CHECK(omp_get_thread_num() == outer);
    }
    CHECK_VISITS(2 * TEAM);
}

/* The last member of each team goes on, so the active levels are each started by another thread. */
static int descend(int level)
{
    int deepest = level;
    CHECK(omp_get_level() == level);
    if (level < DEPTH) {
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == omp_get_num_threads() - 1)
            deepest = descend(level + 1);
    }
    return deepest;
}

static void *run_teams(void *argument)
{
    for (int i = 0; i < 10; i++)
        run_team(1 + i * 3 % 5);
    return argument;
}

void regions(void)
{
    pthread_t threads[4];
    run_teams(NULL);
#pragma omp parallel if (0)
    visits[omp_in_parallel()] += omp_get_level();
    CHECK_VISITS(1);
#pragma omp parallel proc_bind(spread)
    visits[omp_get_thread_num()]++;
    CHECK_VISITS(TEAM);

    omp_set_max_active_levels(4);
    nest();
    CHECK(descend(0) == DEPTH);

    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, run_teams, NULL) == 0);
    run_teams(NULL);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static void fork_and_run(int team_size)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        if (team_size)
            run_team(team_size);
        _exit(5);
    }
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 5);
}

void forks(void)
{
    fork_and_run(TEAM);
#pragma omp parallel
    for (int member = 0; member < TEAM; member++) {
        if (member == omp_get_thread_num())
            fork_and_run(0);
#pragma omp barrier
    }
#if defined(__clang__) || defined(LIBOMP_FOR_LIBGOMP)
    fork_and_run(TEAM);
#else
    fork_and_run(1); /* A larger team would wait for the threads of the parent's pool. */
#endif
    run_team(TEAM);
}

static void exit_in(int member, const char *name)
{
    static atomic_int parked;
#pragma omp parallel
    {
        if (omp_get_thread_num() != member)
            for (parked++;;)
                pause();
        while (parked < TEAM - 1)
            sched_yield();
        puts(name);
        exit(7);
    }
}

void exit_in_primary(void)
{
    exit_in(0, __func__);
}

void exit_in_worker(void)
{
    exit_in(1, __func__);
}
