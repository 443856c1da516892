#include "launch/family.h"

#include <signal.h>

#include "job/launchers.h"
#include "job/processes.h"
#include "util/clock.h"
#include "util/files.h"

#define POLL_NS (10 * NS_PER_MS)

static bool is_alive(const struct relative *member)
{
    struct process_facts facts;
    return process_look_up((uint64_t)member->pid, &facts) && facts.birth_ticks == member->birth_ticks &&
           !facts.has_ended;
}

static void add_member(struct family *family, pid_t pid, bool is_under_launcher)
{
    struct process_facts facts;
    if (!process_look_up((uint64_t)pid, &facts))
        return;
    ARRAY_EACH (member, family->members)
        if (member->pid == pid && member->birth_ticks == facts.birth_ticks)
            return;
    ARRAY_PUSH(family->members,
               (struct relative){pid, facts.birth_ticks, is_launcher(facts.name) || is_launcher(facts.words),
                                 is_under_launcher});
}

static void add_children(struct family *family, struct relative parent)
{
    AUTO_FREE char *tasks = format_text("/proc/%d/task", parent.pid);
    text_array threads = {0};
    directory_list(tasks, "", &threads);
    ARRAY_EACH (thread, threads) {
        AUTO_FREE char *path = format_text("%s/%s/children", tasks, *thread);
        FILE *children = fopen(path, "re");
        for (pid_t child; children && fscanf(children, "%d", &child) == 1;)
            add_member(family, child, parent.is_launcher || parent.is_under_launcher);
        if (children)
            fclose(children);
    }
    text_array_free(&threads);
}

void family_add(struct family *family, pid_t program)
{
    add_member(family, program, false);
    for (size_t i = 0; i < family->members.count; i++)
        if (is_alive(&family->members.items[i]))
            add_children(family, family->members.items[i]);
}

void family_free(struct family *family)
{
    free(family->members.items);
}

void family_signal(const struct family *family, int number)
{
    ARRAY_EACH (member, family->members)
        if (is_alive(member))
            kill(member->pid, number);
}

void family_signal_launchers(const struct family *family, int number)
{
    ARRAY_EACH (member, family->members)
        if (member->is_launcher && !member->is_under_launcher && is_alive(member))
            kill(member->pid, number);
}

void family_await(const struct family *family, int64_t deadline_ns)
{
    ARRAY_EACH (member, family->members)
        while (is_alive(member) && now_ns() < deadline_ns)
            sleep_ns(POLL_NS);
}
