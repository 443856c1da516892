/* A plugin with its own OpenMP runtime. If a call goes to another copy of that runtime than
   omp_get_thread_num does, every member is number 0, or a barrier holds nobody. */
#include <omp.h>
#include <stdatomic.h>

#include "work.h"

#define TEAM 3
#define EVERYONE ((1 << TEAM) - 1)

typedef void call_through(void (*function)(void));
void check_teams(call_through *host), region_by_tail_call(void), check_members(void);

static atomic_int members, arrivals;
static int counted;

/* After a tail call, the return address tells nothing about who made it. */
static NOINLINE void barrier_by_tail_call(void)
{
#pragma omp barrier
}

static void join(void)
{
    CHECK(omp_get_num_threads() == TEAM);
    members += 1 << omp_get_thread_num();
}

void check_members(void)
{
    CHECK(atomic_exchange(&members, 0) == EVERYONE);
}

/* It shares no local variable, which lets the compiler jump to GOMP_parallel. */
void region_by_tail_call(void)
{
#pragma omp parallel num_threads(TEAM)
    {
        join();
        barrier_by_tail_call();
    }
}

static void arrive_in_turn(void)
{
    nanosleep(&(struct timespec){0, 300000L * omp_get_thread_num()}, NULL);
    arrivals++;
}

void check_teams(call_through *host)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
    arrivals = counted = 0;
#pragma omp parallel num_threads(TEAM)
    {
        join();
        arrive_in_turn();
#pragma omp barrier
        CHECK(arrivals >= TEAM);
        arrive_in_turn();
        host(barrier_by_tail_call);
        CHECK(arrivals == 2 * TEAM);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 30; i++) {
#pragma omp task
            {
                omp_set_lock(&lock);
                counted++;
                omp_unset_lock(&lock);
            }
        }
#pragma omp critical
        counted++;
    }
    omp_destroy_lock(&lock);
    CHECK(counted == 30 + TEAM);
    check_members();
}

static omp_nest_lock_t nest_lock;

void lock_by_tail_call(void);
void lock_by_tail_call(void)
{
    omp_init_nest_lock(&nest_lock);
    omp_set_nest_lock(&nest_lock);
}

/* The lock's owner must be the same to the runtime, whichever copy each call went to. */
void check_lock(void);
void check_lock(void)
{
    CHECK(omp_test_nest_lock(&nest_lock) == 2);
    omp_unset_nest_lock(&nest_lock);
    omp_unset_nest_lock(&nest_lock);
}

/* Each construct has the other plugin's of the same kind inside, and ends in a tail call. */
void nest_constructs(void (*inner)(void));
void nest_constructs(void (*inner)(void))
{
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    omp_set_nest_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        CHECK(!omp_test_nest_lock(&lock));
        if (inner && omp_get_thread_num() == 0)
            inner();
        barrier_by_tail_call();
    }
    omp_unset_nest_lock(&lock);
#pragma omp critical
    if (inner)
        inner();
}

void innermost_constructs(void);
void innermost_constructs(void)
{
    nest_constructs(NULL);
}

#ifdef WORK_IN_CONSTRUCTOR
static void call(void (*function)(void))
{
    function();
}

/* The loader's lock is held here, so a member that asks the loader for anything never arrives. */
__attribute__((constructor)) static void constructor(void)
{
    check_teams(call);
    puts("constructed");
}
#endif

/* Idle threads must be gone before their runtime is unmapped. */
void end_threads(void);
void end_threads(void)
{
    CHECK(omp_pause_resource_all(omp_pause_hard) == 0);
}
