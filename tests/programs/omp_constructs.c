/* Uses the OpenMP constructs of the part that its argument names, and checks their results. */
#include <string.h>

#include "omp_constructs/parts.h"

static const struct {
    const char *name;
    void (*run)(void);
} parts[] = {
    {"regions", regions},
    {"forks", forks},
    {"exit_in_primary", exit_in_primary},
    {"exit_in_worker", exit_in_worker},
    {"loops", loops},
    {"ordered_loops", ordered_loops},
    {"sharing", sharing},
    {"exclusion", exclusion},
    {"cancellation", cancellation},
    {"reductions", reductions},
    {"tasks", tasks},
    {"task_order", task_order},
    {"devices", devices},
    {"old_interface", old_interface},
};

int main(int count, char **arguments)
{
    CHECK(count == 2);
    omp_set_dynamic(0);
    omp_set_num_threads(TEAM);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strcmp(arguments[1], parts[i].name) == 0) {
            parts[i].run();
            puts(parts[i].name);
        }
    return 0;
}
