/* Makes far more events than a small ring holds, with one long wait at each end of the run. */
#include <omp.h>
#include <signal.h>
#include <unistd.h>

#include "planted.h"

WORK(first_work)
WORK(last_work_of_all)

int main(int count, char **arguments)
{
    (void)arguments;
#pragma omp parallel num_threads(2) /* first region */
    if (omp_get_thread_num() == 1)
        first_work(2 * UNIT);
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 200000; i++) {
#pragma omp task if (0) /* counted task */
        NO_TAIL_CALL();
    }
#pragma omp parallel num_threads(2) /* last region */
    if (omp_get_thread_num() == 1) {
        last_work_of_all(2 * UNIT);
        if (count > 1)
            raise(SIGKILL);
    }
    return 0;
}
