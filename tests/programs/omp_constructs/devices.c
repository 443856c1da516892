/* Teams on the host, and target regions with no device to go to. */
#include "parts.h"

static void host_teams(void)
{
    int teams = 0;
#pragma omp teams num_teams(2) thread_limit(2)
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
        visits[omp_get_team_num()]++;
        if (omp_get_team_num() == 0)
            teams = omp_get_num_teams();
    }
    CHECK(teams >= 1 && teams <= 2);
    CHECK_VISITS(teams);
#pragma omp teams distribute parallel for num_teams(2)
    for (int i = 0; i < TURNS; i++)
        visits[i]++;
    CHECK_VISITS(TURNS);
}

#ifndef LIBOMP_FOR_LIBGOMP /* libomp has no GOMP_target_ext. */
static void targets(void)
{
    int sum = 0, on_host = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(tofrom : sum)
    for (int i = 0; i < TURNS; i++)
        sum += i;
    CHECK(sum == SUM_OF_TURNS);
    /* libgomp sets the thread's team aside for a target region, and brings it back afterwards. */
#pragma omp parallel
    {
#pragma omp single
        {
#pragma omp target map(tofrom : on_host)
#pragma omp parallel num_threads(2)
#pragma omp single
            on_host = omp_is_initial_device();
#ifndef __clang__ /* libomp 14 would hang at the next barrier. */
#pragma omp target map(tofrom : sum) nowait
#endif
            sum++;
#pragma omp taskwait
        }
        visits[omp_get_thread_num()]++;
    }
    CHECK(on_host && sum == SUM_OF_TURNS + 1);
    CHECK_VISITS(TEAM);
}
#endif

void devices(void)
{
    host_teams();
#ifndef LIBOMP_FOR_LIBGOMP
    targets();
#endif
}
