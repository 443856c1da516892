/* Computes and then sleeps, for times in milliseconds that its build sets. */
#include <unistd.h>

#include "work.h"

#ifndef SOLVE_MS
#define SOLVE_MS 200
#define SLEEP_MS 20
#endif

static NOINLINE void solve(void)
{
    SPIN(SOLVE_MS * 1000L);
}

int main(void)
{
    hot_work(200000);
    solve();
    return usleep(SLEEP_MS * 1000);
}
