/* Each construct calls a function that is named after it. */
#include "work.h"

#define WORKER(name)                                                   \
    extern "C" NOINLINE void name()                                    \
    {                                                                  \
        SPIN(20000 + __LINE__); /* or the compiler would merge them */ \
    }

WORKER(in_method)
WORKER(in_outside)
WORKER(in_float)
WORKER(in_double)
WORKER(in_lambda)
WORKER(in_after_lambda)
WORKER(in_task)
WORKER(in_local)
WORKER(in_first)
WORKER(in_second)

static volatile int sink;

namespace physics
{
struct Grid {
    int cells = 1;

    NOINLINE void relax()
    {
#pragma omp parallel
        {
            in_method();
            sink = cells;
        }
    }
    void smooth();
};

struct Copied {
    Copied() = default;
    Copied(const Copied &)
    {
        sink = 2;
    }
    ~Copied()
    {
        sink = 3;
    }
};

NOINLINE void Grid::smooth()
{
    Copied copied;
#pragma omp parallel
    {
        in_outside();
#pragma omp task firstprivate(copied)
        {
            in_task();
            NO_TAIL_CALL();
        }
    }
}

template <typename T> NOINLINE void scale(T factor)
{
#pragma omp parallel
    {
        sizeof(T) == sizeof(float) ? in_float() : in_double();
        sink = (int)factor;
    }
}
} // namespace physics

NOINLINE void with_lambda(int value)
{
    auto lambda = [value]() __attribute__((noinline)){
#pragma omp parallel
        {in_lambda();
    sink = value;
}
}
;
lambda();
#pragma omp parallel
{
    in_after_lambda();
    NO_TAIL_CALL();
}
}

static NOINLINE void local(int value)
{
#pragma omp parallel
    {
        in_local();
        sink = value;
    }
}

template <int Step> static inline __attribute__((always_inline)) void stage()
{
#pragma omp parallel
    {
        Step == 1 ? in_first() : in_second();
        NO_TAIL_CALL();
    }
}

int main(int argc, char **)
{
    physics::Grid grid;
    grid.relax();
    grid.smooth();
    physics::scale((float)argc);
    physics::scale((double)argc);
    with_lambda(argc);
    local(argc);
    for (int i = 0; i < argc; i++) { /* the addresses of both bodies are taken ahead of the loop */
        stage<1>();
        stage<2>();
    }
}
