#include "runtime/record/store.h"

#include <string.h>

#include "runtime/base/bounds.h"
#include "runtime/base/lock.h"
#include "runtime/base/memory.h"
#include "runtime/record/backing_file.h"

/* Threads write neighbouring blocks, so no two share a cache line. */
#define CACHE_LINE ((size_t)64)
/* Unmapping interrupts every core that runs a thread of the program, so it is done seldom. */
#define UNMAP_AFTER_BYTES ((size_t)1 << 20)

/* A part of one mapping that is yet to be unmapped. */
struct retired {
    struct address_range range;
    size_t bytes; /* of the full blocks in it */
};

static struct {
    struct lock lock;
    struct backing_file file;
    struct file_header *header;
    struct status_record *status;
    struct status_record unrecorded_status;
    uint64_t length;
    uint64_t start_ns;
    struct retired retired;
} store;

static struct block_header *add_block(struct block_header header, size_t capacity)
{
    if (!store.header)
        return NULL;
    lock_acquire(&store.lock);
    uint64_t end = (store.length + sizeof header + capacity + CACHE_LINE - 1) & ~(CACHE_LINE - 1);
    struct block_header *block = backing_file_reserve(&store.file, store.length, end);
    if (block) {
        header.magic = BLOCK_MAGIC;
        header.capacity = (uint32_t)(end - store.length - sizeof header);
        header.header_checksum = block_header_checksum(&header);
        header.fill = block_fill(0, CHECKSUM_START);
        *block = header;
        store.length = end;
        __atomic_store_n(&store.header->length, end, __ATOMIC_RELEASE);
    } else {
        store_status()->loss_errno = (uint32_t)store.file.error;
    }
    lock_release(&store.lock);
    return block;
}

struct block_header *store_add_block(enum block_kind kind, uint32_t thread, uint32_t sequence,
                                     size_t capacity)
{
    return store_add_flagged_block(kind, 0, thread, sequence, capacity);
}

struct block_header *store_add_flagged_block(enum block_kind kind, unsigned flags, uint32_t thread,
                                             uint32_t sequence, size_t capacity)
{
    return add_block(
        (struct block_header){.kind = kind, .flags = flags, .thread = thread, .sequence = sequence},
        capacity);
}

static void *add_record(struct block_header header, const void *fixed, size_t size, const void *rest,
                        size_t length)
{
    struct block_header *block = add_block(header, size + length);
    if (!block)
        return NULL;
    uint8_t *payload = block_free_space(block);
    memcpy(payload, fixed, size);
    memcpy(payload + size, rest, length);
    block_commit(block, size + length);
    return payload;
}

bool store_add_record(enum block_kind kind, const void *fixed, size_t size, const char *text)
{
    return store_add_record_with(kind, fixed, size, text, strlen(text));
}

bool store_add_record_with(enum block_kind kind, const void *fixed, size_t size, const void *rest,
                           size_t rest_size)
{
    return add_record((struct block_header){.kind = kind}, fixed, size, rest, rest_size) != NULL;
}

void *store_add_live_record(enum block_kind kind, uint32_t thread, const void *fixed, size_t size,
                            const char *text)
{
    return add_record((struct block_header){.kind = kind, .flags = BLOCK_LIVE, .thread = thread}, fixed, size,
                      text, strlen(text));
}

void block_commit(struct block_header *block, size_t size)
{
    uint32_t checksum = block->flags & BLOCK_LIVE
                            ? 0
                            : checksum_add(block_fill_checksum(block->fill), block_free_space(block), size);
    uint32_t used = block_fill_used(block->fill) + (uint32_t)size;
    __atomic_store_n(&block->fill, block_fill(used, checksum), __ATOMIC_RELEASE);
}

/* One fault can map a large folio with many old blocks, so all before it in the mapping goes too. Unmapping
   a neighbour's bytes costs that thread one fault, and loses nothing. */
void block_retire(struct block_header *block)
{
    if (block->capacity < 2 * ARCH_PAGE_SIZE)
        return;
    uintptr_t first = backing_file_mapping_start(&store.file, (uintptr_t)block);
    uintptr_t end = page_of((uintptr_t)(block + 1) + block->capacity);
    lock_acquire(&store.lock);
    struct retired earlier = store.retired;
    bool is_due = earlier.range.low != first || earlier.bytes >= UNMAP_AFTER_BYTES;
    store.retired =
        is_due ? (struct retired){{first, end}, block->capacity}
               : (struct retired){{first, larger(earlier.range.high, end)}, earlier.bytes + block->capacity};
    lock_release(&store.lock);
    if (is_due && earlier.bytes > 0)
        SYS(SYS_madvise, earlier.range.low, earlier.range.high - earlier.range.low, MADV_DONTNEED);
}

void store_abandon(void)
{
    if (store.header)
        backing_file_abandon(&store.file);
    lock_reset(&store.lock);
    store.retired = (struct retired){0};
    store.header = NULL;
    store.status = NULL;
}

bool store_open(const char *directory, const struct process_record *process)
{
    store_abandon();
    store.start_ns = process->start_ns;
    store.length = sizeof *store.header;
    if (!backing_file_create(&store.file, directory, process->host, process->pid))
        return false;
    store.header = backing_file_reserve(&store.file, 0, store.length);
    if (!store.header) {
        backing_file_abandon(&store.file);
        return false;
    }
    *store.header =
        (struct file_header){FILE_MAGIC, FORMAT_VERSION, ~(uint32_t)FORMAT_VERSION, store.length, 0, 0};
    if (store_add_record(BLOCK_PROCESS, process, sizeof *process, ""))
        store.status =
            store_add_live_record(BLOCK_STATUS, 0, &(struct status_record){0}, sizeof *store.status, "");
    return store.status != NULL;
}

void store_leave_stand_ins(void)
{
    backing_file_leave_stand_ins(&store.file);
}

bool store_is_open(void)
{
    return store.status != NULL;
}

struct status_record *store_status(void)
{
    return store.status ? store.status : &store.unrecorded_status;
}

uint64_t store_time_ns(uint64_t monotonic_ns)
{
    return monotonic_ns > store.start_ns ? monotonic_ns - store.start_ns : 0;
}

uint64_t store_room(void)
{
    return store.file.room;
}

void store_count_loss(uint64_t cpu_ns)
{
    __atomic_add_fetch(&store_status()->lost_records, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&store_status()->lost_cpu_ns, cpu_ns, __ATOMIC_RELAXED);
}
