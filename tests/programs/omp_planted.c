/* Plants each kind of OpenMP wait, with two threads. A comment marks each line that the tests look for. */
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "planted.h"

WORK(light_work)
WORK(heavy_work)
WORK(held_work)
WORK(task_work)
WORK(serial_work)

static volatile int held;

static NOINLINE void imbalance(void)
{
#pragma omp parallel num_threads(2) /* imbalance region */
    {
        if (omp_get_thread_num() == 1)
            heavy_work(UNIT);
        else
            light_work(UNIT / 4);
        NO_TAIL_CALL();
    }
}

static NOINLINE void barrier(void)
{
#pragma omp parallel num_threads(2) /* barrier region */
    {
        if (omp_get_thread_num() == 0)
            heavy_work(3 * UNIT);
#pragma omp barrier /* explicit barrier */
        light_work(UNIT);
        NO_TAIL_CALL();
    }
}

static NOINLINE void loop(void)
{
#pragma omp parallel num_threads(2) /* loop region */
    {
#pragma omp for schedule(dynamic) /* uneven loop */
        for (int i = 0; i < 2; i++)
            heavy_work(i == 0 ? 4 * UNIT : UNIT);
        light_work(UNIT);
        NO_TAIL_CALL();
    }
}

static NOINLINE void critical(void)
{
#pragma omp parallel num_threads(2) /* critical region */
    {
        while (omp_get_thread_num() == 1 && !held)
            continue;
#pragma omp critical /* contended critical */
        if (!held++)
            held_work(3 * UNIT);
        NO_TAIL_CALL();
    }
}

static NOINLINE void lock(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2) /* lock region */
    {
        while (omp_get_thread_num() == 0 && !held)
            continue;
        omp_set_lock(&lock); /* contended lock */
        if (!held++)
            held_work(3 * UNIT);
        omp_unset_lock(&lock);
    }
}

static NOINLINE void tried_lock(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
    omp_set_lock(&lock);
#pragma omp parallel num_threads(2) /* trying region */
    {
        CHECK(omp_get_thread_num() == 0 || !omp_test_lock(&lock));
        light_work(UNIT);
    }
}

static NOINLINE void ordered(void)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(2) /* ordered region */
    for (int i = 0; i < 2; i++) {
#pragma omp ordered /* ordered block */
        held_work(i == 0 ? 3 * UNIT : 1);
    }
}

static NOINLINE void doacross(void)
{
#pragma omp parallel for ordered(1) schedule(static, 1) num_threads(2) /* doacross region */
    for (int i = 0; i < 2; i++) {
#pragma omp ordered depend(sink : i - 1)
        held_work(i == 0 ? 3 * UNIT : 1);
#pragma omp ordered depend(source)
    }
}

static NOINLINE void wavefront(int threads __attribute__((unused)))
{
#pragma omp parallel for ordered(2) schedule(static, 1) num_threads(threads)
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 100000; j++) {
#pragma omp ordered depend(sink : i - 1, j)
#pragma omp ordered depend(source)
        }
}

static void *fork_once(void *unused)
{
#pragma omp parallel num_threads(1) /* short thread's region */
    NO_TAIL_CALL();
    return unused;
}

/* More threads than a process has teams. */
static NOINLINE void churn(void)
{
    pthread_t thread;
    for (int i = 0; i < 9000; i++)
        CHECK(pthread_create(&thread, NULL, fork_once, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static NOINLINE void league(void)
{
#pragma omp teams num_teams(2)
    light_work(1000);
}

static NOINLINE void tasks(void)
{
#pragma omp parallel num_threads(2) /* small tasks' region */
#pragma omp single nowait
    for (int i = 0; i < 10; i++) { /* Each can overrun by the time slices of others. */
#pragma omp task                   /* small task */
        task_work(4 * UNIT / 5);
    }
}

static NOINLINE void taskwait(void)
{
#pragma omp parallel num_threads(2) /* taskwait region */
    if (omp_get_thread_num() == 0) {
#pragma omp task /* long task */
        {
            held = 1;
            task_work(3 * UNIT);
        }
        while (!held)
            continue;
#pragma omp taskwait /* awaited task */
        light_work(1);
    }
}

static NOINLINE void dependence(void)
{
#pragma omp parallel num_threads(2) /* dependence region */
    if (omp_get_thread_num() == 0) {
#pragma omp task depend(out : held) /* preceding task */
        {
            held = 1;
            task_work(3 * UNIT);
        }
        while (!held)
            continue;
#pragma omp task depend(in : held) if (0) /* following task */
        usleep(1000);
        light_work(UNIT);
        NO_TAIL_CALL();
    }
}

static NOINLINE long fibonacci(int n)
{
    long a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a) /* recursive task */
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied /* untied task */
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static NOINLINE void counted(void)
{
    omp_set_max_active_levels(2);
    for (int i = 0; i < 300; i++) {
#pragma omp parallel num_threads(1 + i % 3) /* changing region */
        NO_TAIL_CALL();
    }
#pragma omp parallel num_threads(2) /* outer region */
    for (int i = 0; i < 25; i++) {
#pragma omp parallel num_threads(2) /* inner region */
        NO_TAIL_CALL();
    }
#pragma omp parallel num_threads(2) /* counting region */
#pragma omp single
    {
        CHECK(fibonacci(15) == 610);
#pragma omp taskloop num_tasks(8) /* task loop */
        for (int i = 0; i < 64; i++)
            light_work(1);
        NO_TAIL_CALL();
    }
}

static NOINLINE void serial(void)
{
    for (int i = 0; i < 2; i++) {
#pragma omp parallel num_threads(2) /* region after serial work */
        light_work(UNIT / 10);
        serial_work(2 * UNIT * (2 - i));
    }
}

/* The last thread sits out many small regions before it hears that the large one ended. */
static NOINLINE void left_out(void)
{
#pragma omp parallel num_threads(3) /* large region */
    if (omp_get_thread_num() == 0)
        usleep(3 * UNIT);
    for (int i = 0; i < 100; i++) {
#pragma omp parallel num_threads(2)
        usleep(1000);
    }
}

int run_part(const char *part)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"barrier", barrier}, {"loop", loop},         {"critical", critical},
                 {"lock", lock},       {"tried", tried_lock},  {"ordered", ordered},
                 {"tasks", tasks},     {"taskwait", taskwait}, {"counted", counted},
                 {"serial", serial},   {"left_out", left_out}, {"doacross", doacross},
                 {"churn", churn},     {"league", league},     {"dependence", dependence}};
    for (int i = 0; i < 4 && strcmp(part, "imbalance") == 0; i++)
        imbalance();
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strcmp(part, parts[i].name) == 0)
            parts[i].run();
    if (strncmp(part, "wavefront", 9) == 0)
        wavefront(part[9] - '0');
    held = 0;
    return 0;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        run_part(arguments[i]);
    return 0;
}
