#include "job/ancestors.h"

#include <fcntl.h>

#include "kernel/syscall.h"
#include "kernel/text.h"

#define FIELDS_FROM_NAME_TO_PARENT 2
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

/* The name may hold anything, so fields count from its end. */
static uint64_t field_after_name(const char *status, int number)
{
    const char *field = status + strlen(status);
    while (field > status && *field != ')')
        field--;
    for (int i = 0; i < number && field; i++)
        field = *field ? strchr(field + 1, ' ') : NULL;
    if (!field)
        return 0;
    field++;
    return text_take_number(&field);
}

bool ancestor_next(struct ancestor *ancestor)
{
    uint64_t pid = ancestor->pid ? ancestor->parent : (uint64_t)SYS(SYS_getppid);
    if (pid == 0 || read_entry(pid, "/stat", ancestor->words, sizeof ancestor->words) == 0)
        return false;
    ancestor->pid = pid;
    ancestor->parent = field_after_name(ancestor->words, FIELDS_FROM_NAME_TO_PARENT);
    ancestor->birth_ticks = field_after_name(ancestor->words, FIELDS_FROM_NAME_TO_START);
    ancestor->length = read_entry(pid, "/cmdline", ancestor->words, sizeof ancestor->words);
    return ancestor->parent != pid;
}

const char *ancestor_option(const struct ancestor *ancestor, const char *option)
{
    const char *end = ancestor->words + ancestor->length;
    for (const char *word = ancestor->words, *next; word < end; word = next) {
        next = word + strlen(word) + 1;
        if (next < end && text_equals(word, option))
            return next;
    }
    return NULL;
}
