/* Loads all of its arguments locally, and then calls the `main` of each. It has no MPI of its own. */
#include <dlfcn.h>

#include "work.h"

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        CHECK(dlopen(arguments[i], RTLD_LAZY | RTLD_LOCAL));
    for (int i = 1; i < count; i++) {
        int (*run)(int, char **) = (int (*)(int, char **))dlsym(dlopen(arguments[i], RTLD_LAZY), "main");
        CHECK(run && run(1, arguments) == 0);
    }
    return 0;
}
