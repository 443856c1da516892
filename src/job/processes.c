#include "job/processes.h"

#include <fcntl.h>

#include "kernel/syscall.h"
#include "kernel/text.h"

#define FIELDS_FROM_NAME_TO_PARENT 2
#define FIELDS_FROM_NAME_TO_THREADS 18
#define FIELDS_FROM_NAME_TO_START 20

static size_t read_entry(uint64_t pid, const char *entry, char *text, size_t size)
{
    char path[64] = "/proc/";
    text_append_number(path, sizeof path, pid, 10);
    text_append(path, sizeof path, entry);
    long file = SYS(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = file < 0 ? 0 : SYS(SYS_read, file, text, size - 1);
    if (file >= 0)
        SYS(SYS_close, file);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

static uint64_t number_after(const char *field, int skipped)
{
    for (int i = 0; i < skipped && field; i++)
        field = *field ? strchr(field + 1, ' ') : NULL;
    if (!field)
        return 0;
    field++;
    return text_take_number(&field);
}

bool process_look_up(uint64_t pid, struct process_facts *facts)
{
    char *status = facts->words;
    char *name_end = status + read_entry(pid, "/stat", status, sizeof facts->words);
    const char *name = strchr(status, '(');
    while (name && name_end > name && *name_end != ')') /* the name may hold anything */
        name_end--;
    if (!name || name_end == name)
        return false;
    facts->pid = pid;
    facts->parent = number_after(name_end, FIELDS_FROM_NAME_TO_PARENT);
    facts->birth_ticks = number_after(name_end, FIELDS_FROM_NAME_TO_START);
    facts->has_ended =
        text_has_prefix(name_end, ") Z") && number_after(name_end, FIELDS_FROM_NAME_TO_THREADS) <= 1;
    *name_end = facts->name[0] = '\0';
    text_append(facts->name, sizeof facts->name, name + 1);
    facts->length = read_entry(pid, "/cmdline", facts->words, sizeof facts->words);
    return true;
}

bool process_climb(struct process_facts *facts)
{
    uint64_t pid = facts->pid ? facts->parent : (uint64_t)SYS(SYS_getppid);
    return pid != 0 && pid != facts->pid && process_look_up(pid, facts);
}

const char *process_option(const struct process_facts *facts, const char *option)
{
    const char *end = facts->words + facts->length;
    for (const char *word = facts->words, *next; word < end; word = next) {
        next = word + strlen(word) + 1;
        if (next < end && text_equals(word, option))
            return next;
    }
    return NULL;
}
