/* Builds and reads short strings without stdio. */
#ifndef LOCKSTEP_KERNEL_TEXT_H
#define LOCKSTEP_KERNEL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Each appends to the string in `buffer`, and cuts at `size`. */
static inline void text_append(char *buffer, size_t size, const char *text)
{
    size_t length = strlen(buffer);
    while (*text && length + 1 < size)
        buffer[length++] = *text++;
    buffer[length] = '\0';
}

static inline void text_append_number(char *buffer, size_t size, uint64_t number, unsigned base)
{
    char digits[24];
    char *first = digits + sizeof digits;
    *--first = '\0';
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    text_append(buffer, size, first);
}

static inline bool text_equals(const char *a, const char *b)
{
    return strlen(a) == strlen(b) && strncmp(a, b, strlen(b)) == 0;
}

static inline bool text_has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *text_after_slashes(const char *path)
{
    for (const char *slash; (slash = strchr(path, '/'));)
        path = slash + 1;
    return path;
}

/* Also steps over one separator. */
static inline uint64_t text_take_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    *text += **text != '\0';
    return number;
}

/* The value in an environment entry, if the entry has this name. */
static inline const char *text_variable_value(const char *entry, const char *name)
{
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

static inline const char *text_find_variable(char *const *environment, const char *name)
{
    const char *value = NULL;
    for (; environment && *environment && !value; environment++)
        value = text_variable_value(*environment, name);
    return value;
}

#endif
