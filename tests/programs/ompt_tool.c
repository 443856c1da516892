/* A user's own OMPT tool, which says that it was started. */
#include <stdio.h>

struct tool {
    int (*initialize)(void *, int, void *);
    void (*finalize)(void *);
    void *data;
};

static int initialize(void *lookup, int device, void *data)
{
    (void)lookup, (void)device, (void)data;
    puts("the user's tool runs");
    return 1;
}

static void finalize(void *data)
{
    (void)data;
}

struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct tool tool = {initialize, finalize, NULL};
    (void)version, (void)runtime;
    return &tool;
}
