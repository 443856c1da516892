#include "runtime/trace/registry.h"

#include "runtime/record/store.h"

#define MAPPING_SIZE sizeof(struct registry)
#define MOST_ALLOCATED ((size_t)64 << 20)
#define MOST_IF_OPTIONAL ((size_t)16 << 20)
#define ALLOCATION_STEP ((size_t)128 << 10)
#define ALIGNMENT ((size_t)64)

static struct registry turned_off;
struct registry *registry = &turned_off;

static struct registry *map_registry(void)
{
    struct registry *mapped = sys_allocate(MAPPING_SIZE);
    if (!mapped)
        return &turned_off;

    if (SYS(SYS_madvise, mapped, MAPPING_SIZE, MADV_WIPEONFORK) == 0)
        return mapped;
    SYS(SYS_munmap, mapped, MAPPING_SIZE);
    return &turned_off;
}

void registry_start(pid_t pid, uint32_t flags, uint64_t event_bytes)
{
    if (registry == &turned_off)
        registry = map_registry();
    if (registry == &turned_off)
        return;
    if (registry->enabled) /* an emulator can accept the advice and ignore it */
        SYS(SYS_madvise, registry, MAPPING_SIZE, MADV_DONTNEED);
    struct trace_record record = {.flags = flags};
    registry->pid = pid;

    registry->events.limit = event_bytes;
    registry->record = store_add_live_record(BLOCK_TRACE, 0, &record, sizeof record, "");
    registry->enabled = registry->record != NULL;
}

void *registry_allocate(size_t size, bool optional)
{
    struct address_range *spare = &registry->spare;
    size = (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    if (registry->allocated + size > (optional ? MOST_IF_OPTIONAL : MOST_ALLOCATED))
        return NULL;
    if (spare->high - spare->low < size) {
        uintptr_t step = (uintptr_t)sys_allocate(ALLOCATION_STEP);
        if (!step)
            return NULL;
        *spare = (struct address_range){step, step + ALLOCATION_STEP};
    }
    registry->allocated += size;
    spare->low += size;
    return (void *)(spare->low - size);
}

void registry_note(uint32_t flags)
{
    if (registry->enabled && (registry->record->flags & flags) != flags)
        __atomic_or_fetch(&registry->record->flags, flags, __ATOMIC_RELAXED);
}

void registry_drop_events(void)
{
    registry->events.limit = 0;
    __atomic_and_fetch(&registry->record->flags, ~(uint32_t)TRACE_KEEPS_EVENTS, __ATOMIC_RELAXED);
}
