/* A host for omp_plugin.c that has no OpenMP itself. Arguments: "now" or "lazy", then steps such as
   "local a", "global b", "run a", "nest a" and "close a", for the plugins in liba.so and libb.so. */
#include <dlfcn.h>
#include <string.h>

#include "work.h"

static void call(void (*function)(void))
{
    function();
    NO_TAIL_CALL();
}

static void *find(void *plugin, const char *name)
{
    void *function = dlsym(plugin, name);
    CHECK(plugin && function);
    return function;
}

int main(int count, char **arguments)
{
    void *plugins[2] = {0};
    CHECK(count > 1);
    int binding = strcmp(arguments[1], "lazy") == 0 ? RTLD_LAZY : RTLD_NOW;
    for (int i = 2; i + 1 < count; i += 2) {
        const char *step = arguments[i];
        int which = strcmp(arguments[i + 1], "b") == 0;
        const char *path = which ? "libb.so" : "liba.so";
        if (strcmp(step, "run") == 0) {
            call(find(plugins[which], "region_by_tail_call"));
            call(find(plugins[which], "check_members"));
            call(find(plugins[which], "lock_by_tail_call"));
            call(find(plugins[which], "check_lock"));
            ((void (*)(__typeof__(call) *))find(plugins[which], "check_teams"))(call);
            printf("ran %s\n", arguments[i + 1]);
        } else if (strcmp(step, "nest") == 0) {
            ((__typeof__(call) *)find(plugins[which], "nest_constructs"))(
                find(plugins[!which], "innermost_constructs"));
        } else if (strcmp(step, "close") == 0) {
            call(find(plugins[which], "end_threads"));
            CHECK(dlclose(plugins[which]) == 0 && !dlopen(path, binding | RTLD_NOLOAD));
        } else {
            plugins[which] = dlopen(path, binding | (strcmp(step, "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL));
            CHECK(plugins[which] && !dlerror());
        }
    }
    return 0;
}
