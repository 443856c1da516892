/* Stands in for the runtime of a GPU or of a vendor's OpenMP, under the name that the test gives it. */
#include "planted.h"

#ifdef RUNTIME
WORK(spin_inside)

void synchronize(void)
{
    spin_inside(3 * UNIT);
    NO_TAIL_CALL();
}

#ifdef OPENMP
int omp_get_thread_num(void)
{
    return 0;
}

void omp_set_lock(void *lock)
{
    (void)lock;
}
#endif
#else
WORK(own_work)
void synchronize(void);

int main(void)
{
    own_work(UNIT);
    synchronize();
    return 0;
}
#endif
