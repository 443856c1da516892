/* Allocation for the command. Running out of memory ends it with a message: nothing on disk is changed in
   place, so nothing is lost. */
#ifndef LOCKSTEP_UTIL_MEMORY_H
#define LOCKSTEP_UTIL_MEMORY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array)) /* NOLINT(bugprone-sizeof-expression) */

/* For the rare path of a function that runs for each event, which would otherwise save many registers. */
#define NOT_INLINED __attribute__((noinline))

#define CACHE_LINE_BYTES 64

/* Any address will do, also NULL. */
static inline void prefetch(const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)bytes + at));
    if (size > 1)
        __builtin_prefetch((const void *)((uintptr_t)bytes + size - 1));
}

_Noreturn void out_of_memory(void);
__attribute__((returns_nonnull)) void *checked(void *allocation);
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) char *copy_text(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *format_text(const char *format, ...);

static inline void free_pointee(void *pointer)
{
    free(*(void **)pointer);
}
#define AUTO_FREE __attribute__((cleanup(free_pointee)))

/* A growing array; all zeros is an empty one. */
#define ARRAY(type)                                           \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count;                                         \
        size_t capacity;                                      \
    }

__attribute__((returns_nonnull)) void *array_grow(void *items, size_t *capacity, size_t needed, size_t size);

static inline void *array_reserve(void *items, size_t *capacity, size_t needed, size_t size)
{
    return items && needed <= *capacity ? items : array_grow(items, capacity, needed, size);
}

#define ARRAY_RESERVE(array, needed) \
    ((array).items =                 \
         array_reserve((array).items, &(array).capacity, needed, sizeof(__typeof__(*(array).items))))
/* For an empty one. */
#define ARRAY_RESERVE_EXACTLY(array, needed) \
    ((array).items = allocate((array).capacity = (needed), sizeof(__typeof__(*(array).items))))
/* Gives the new item's index. */
#define ARRAY_PUSH(array, ...)                                \
    __extension__({                                           \
        __typeof__(*(array).items) pushed_item = __VA_ARGS__; \
        ARRAY_RESERVE(array, (array).count + 1);              \
        (array).items[(array).count] = pushed_item;           \
        (uint32_t)(array).count++;                            \
    })
#define ARRAY_EACH(item, array)                              \
    for (__typeof__ (&*(array).items)(item) = (array).items; \
         (item) && (item) < (array).items + (array).count; (item)++)
#define ARRAY_SORT(array, compare)                                                                    \
    ((array).count ? qsort((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare) \
                   : (void)0)

/* For comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef ARRAY(uint8_t) byte_array;
typedef ARRAY(char *) text_array;
typedef ARRAY(const char *) argument_list;
typedef ARRAY(uint32_t) index_array;

/* For sorting an index_array. */
int compare_indices(const void *left, const void *right);

void bytes_append(byte_array *bytes, const void *data, size_t size);
void bytes_append_varint(byte_array *bytes, uint64_t value);
/* Frees the texts too. */
void text_array_free(text_array *texts);

#endif
