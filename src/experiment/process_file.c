#include "experiment/process_file.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zstd.h>

#include "experiment/manifest.h"
#include "util/files.h"
#include "util/progress.h"

#define SCAN_WINDOW 65536
#define COMPRESSION_LEVEL 3
#define FASTEST_LEVEL 1 /* events are many, and a job waits while they are compressed */
#define SMALLEST_TO_COMPRESS 64

/* For a file that no longer changes. Its many small blocks would each cost a system call. */
struct read_ahead {
    uint64_t offset, size;
    uint8_t bytes[16 << 10];
};

static bool read_at(const struct process_file *file, uint64_t offset, void *bytes, size_t size)
{
    struct read_ahead *ahead = file->read_ahead;
    if (ahead && size <= sizeof ahead->bytes / 2) {
        if (offset < ahead->offset || offset + size > ahead->offset + ahead->size) {
            ssize_t got = pread(file->descriptor, ahead->bytes, sizeof ahead->bytes, (off_t)offset);
            ahead->offset = offset;
            ahead->size = got > 0 ? (uint64_t)got : 0;
        }
        if (offset + size > ahead->offset + ahead->size)
            return false;
        memcpy(bytes, ahead->bytes + (offset - ahead->offset), size);
        return true;
    }
    return pread(file->descriptor, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool is_block_header(const struct block_header *header)
{
    return header->magic == BLOCK_MAGIC && header->header_checksum == block_header_checksum(header) &&
           header->capacity <= BLOCK_MAX_CAPACITY && header->capacity % BLOCK_ALIGNMENT == 0;
}

static uint64_t find_next_header(const struct process_file *file, uint64_t offset, uint64_t end)
{
    uint8_t window[SCAN_WINDOW];
    struct block_header header;
    while (offset < end) {
        ssize_t got = pread(file->descriptor, window, sizeof window, (off_t)offset);
        if (got < (ssize_t)sizeof header)
            break;
        for (size_t at = 0; at + sizeof header <= (size_t)got;
             at += BLOCK_ALIGNMENT, offset += BLOCK_ALIGNMENT) {
            memcpy(&header, window + at, sizeof header);
            if (is_block_header(&header))
                return offset;
        }
    }
    return end;
}

static uint64_t index_blocks(struct process_file *file, uint64_t offset, uint64_t end)
{
    struct block block;
    while (offset < end && read_at(file, offset, &block.header, sizeof block.header)) {
        block.offset = offset + sizeof block.header;
        if (is_block_header(&block.header)) {
            ARRAY_PUSH(file->blocks, block);
            offset = block.offset + block.header.capacity;
        } else {
            file->damaged_places++;
            offset = find_next_header(file, offset + BLOCK_ALIGNMENT, end);
        }
    }
    return offset;
}

static void measure(struct process_file *file)
{
    struct stat status;
    if (fstat(file->descriptor, &status) == 0)
        file->size = (uint64_t)status.st_size;
}

static void index_file(struct process_file *file, struct file_header header)
{
    bool intact = memcmp(header.magic, FILE_MAGIC, sizeof header.magic) == 0 &&
                  header.version == FORMAT_VERSION && header.version_complement == ~header.version;
    file->finalized = intact && (header.flags & FILE_FINALIZED);
    file->read_ahead =
        file->finalized || file->writer == WRITER_GONE ? allocate(1, sizeof *file->read_ahead) : NULL;
    uint64_t offset = index_blocks(file, sizeof header, intact ? header.length : file->size);
    /* Samples seen by now may name a module whose block was added since the header was read. */
    if (intact && file->writer != WRITER_GONE && read_at(file, 0, &header, sizeof header))
        offset = index_blocks(file, offset, header.length);
    measure(file);
    file->truncated = intact && header.length > file->size;

    struct block_header next;
    bool blocks_beyond_length = file->writer == WRITER_GONE && read_at(file, offset, &next, sizeof next) &&
                                is_block_header(&next) && block_fill_used(next.fill) > 0;
    if (blocks_beyond_length)
        index_blocks(file, offset, file->size);
    file->damaged_places += blocks_beyond_length || (!intact && file->blocks.count > 0);
    /* The space is reserved before the header is written, and a kill can come between. */
    if (file->blocks.count == 0 && memcmp(&header, &(struct file_header){0}, sizeof header) == 0)
        file->damaged_places = 0;
}

static enum writer_state test_lock(int descriptor)
{
    if (flock(descriptor, LOCK_SH | LOCK_NB) == 0)
        return WRITER_GONE;
    return errno == EWOULDBLOCK ? WRITER_RUNNING : WRITER_UNKNOWN;
}

/* Some file systems have no locks, and others keep them for each host. */
static enum writer_state judge_writer(const struct process_file *file)
{
    struct utsname names;
    if (file->finalized)
        return WRITER_GONE;
    if (file->writer == WRITER_RUNNING)
        return WRITER_RUNNING;
    if (file->status.state != PROCESS_RUNNING || file->process.pid == 0)
        return WRITER_GONE;
    if (uname(&names) != 0 || strcmp(names.nodename, file->process.host) != 0)
        return WRITER_UNKNOWN;
    bool alive = file->writer == WRITER_UNKNOWN && (kill((pid_t)file->process.pid, 0) == 0 || errno == EPERM);
    return alive ? WRITER_RUNNING : WRITER_GONE;
}

enum open_result process_file_open(struct process_file *file, const char *path, struct error *error)
{
    struct stat status;
    *file = (struct process_file){path, file_open_regular(path, &status, error)};
    if (file->descriptor < 0)
        return FILE_UNREADABLE;
    file->size = (uint64_t)status.st_size;
    struct file_header header;
    if (!read_at(file, 0, &header, sizeof header)) {
        file->truncated = file->size > 0;
        return FILE_OPENED;
    }
    if (header.version > FORMAT_VERSION && header.version_complement == ~header.version) {
        error_set_too_new(error, path, header.version);
        process_file_close(file);
        return FILE_TOO_NEW;
    }
    file->writer = test_lock(file->descriptor);
    index_file(file, header);
    ARRAY_EACH (block, file->blocks) {
        if (block->header.kind == BLOCK_PROCESS)
            process_file_read_record(file, block, &file->process, sizeof file->process, NULL);
        else if (block->header.kind == BLOCK_STATUS)
            process_file_read_record(file, block, &file->status, sizeof file->status, NULL);
    }
    file->process.host[HOST_NAME_SIZE - 1] = file->process.name[THREAD_NAME_SIZE - 1] = '\0';
    file->writer = judge_writer(file);
    if (file->writer != WRITER_GONE) {
        free(file->read_ahead);
        file->read_ahead = NULL;
    }
    return FILE_OPENED;
}

void process_file_close(struct process_file *file)
{
    close(file->descriptor);
    free(file->blocks.items);
    file->descriptor = -1;
    file->blocks.items = NULL;
    free(file->read_ahead);
    file->read_ahead = NULL;
}

static pthread_key_t decompressor_key;

static void free_decompressor(void *decompressor)
{
    ZSTD_freeDCtx(decompressor);
}

static void make_decompressor_key(void)
{
    if (pthread_key_create(&decompressor_key, free_decompressor) != 0)
        out_of_memory();
}

/* Each new one asks the CPU for its features, which in a virtual machine takes longer than a small block. */
static ZSTD_DCtx *own_decompressor(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_decompressor_key);
    ZSTD_DCtx *decompressor = pthread_getspecific(decompressor_key);
    if (!decompressor)
        pthread_setspecific(decompressor_key, decompressor = checked(ZSTD_createDCtx()));
    return decompressor;
}

static bool decompress(byte_array *payload)
{
    unsigned long long size = ZSTD_getFrameContentSize(payload->items, payload->count);
    if (size > BLOCK_MAX_CAPACITY)
        return false;
    byte_array plain = {allocate(size, 1), size, size};
    bool whole =
        ZSTD_decompressDCtx(own_decompressor(), plain.items, size, payload->items, payload->count) == size;
    free(payload->items);
    *payload = plain;
    return whole;
}

bool process_file_read(struct process_file *file, const struct block *block, byte_array *payload)
{
    const struct block_header *header = &block->header;
    uint32_t used = block_fill_used(header->fill);
    bool cut = block->offset + used > file->size;
    bool intact = used <= header->capacity;
    payload->count = !intact ? 0 : cut ? file->size - block->offset : used;
    ARRAY_RESERVE(*payload, payload->count);
    intact = intact && read_at(file, block->offset, payload->items, payload->count);
    if (intact && cut && file->truncated)
        return !(header->flags & BLOCK_ZSTD);
    intact = intact &&
             ((header->flags & BLOCK_LIVE) || checksum_add(CHECKSUM_START, payload->items, payload->count) ==
                                                  block_fill_checksum(header->fill)) &&
             (!(header->flags & BLOCK_ZSTD) || decompress(payload));
    file->damaged_places += !intact;
    return intact;
}

bool process_file_read_again(const char *path, const struct block *block, byte_array *payload)
{
    struct stat status;
    struct error ignored;
    struct process_file file = {path, file_open_regular(path, &status, &ignored)};
    if (file.descriptor < 0)
        return false;
    file.size = (uint64_t)status.st_size;
    struct block_header now;
    bool intact = process_file_read(&file, block, payload) &&
                  read_at(&file, block->offset - sizeof now, &now, sizeof now) &&
                  memcmp(&now, &block->header, offsetof(struct block_header, fill)) == 0 &&
                  block_fill_used(now.fill) >= block_fill_used(block->header.fill);
    close(file.descriptor);
    return intact;
}

bool process_file_read_record(struct process_file *file, const struct block *block, void *record, size_t size,
                              char **text)
{
    byte_array payload = {0};
    bool whole = process_file_read(file, block, &payload) && payload.count >= size &&
                 block->offset + block_fill_used(block->header.fill) <= file->size;
    if (whole)
        memcpy(record, payload.items, size);
    if (whole && text)
        *text = checked(strndup((char *)payload.items + size, payload.count - size));
    free(payload.items);
    return whole;
}

static void write_block(FILE *out, struct block_header header, const byte_array *payload, ZSTD_CCtx *context)
{
    static const uint8_t padding[BLOCK_ALIGNMENT];
    AUTO_FREE uint8_t *compressed = allocate(payload->count, 1);
    size_t size =
        payload->count >= SMALLEST_TO_COMPRESS && header.kind > BLOCK_LAUNCH && header.kind != BLOCK_NAME
            ? ZSTD_compressCCtx(context, compressed, payload->count, payload->items, payload->count,
                                header.kind == BLOCK_EVENTS ? FASTEST_LEVEL : COMPRESSION_LEVEL)
            : payload->count;
    bool smaller = !ZSTD_isError(size) && size < payload->count;
    const uint8_t *bytes = smaller ? compressed : payload->items;
    size = smaller ? size : payload->count;

    header.flags = smaller ? BLOCK_ZSTD : 0;
    header.capacity = (uint32_t)(size + -size % BLOCK_ALIGNMENT);
    header.header_checksum = block_header_checksum(&header);
    header.fill = block_fill((uint32_t)size, checksum_add(CHECKSUM_START, bytes, size));
    fwrite(&header, sizeof header, 1, out);
    fwrite(bytes, 1, size, out);
    fwrite(padding, 1, header.capacity - size, out);
}

bool process_file_pack(struct process_file *file, FILE *out)
{
    struct file_header header = {FILE_MAGIC, FORMAT_VERSION, ~(uint32_t)FORMAT_VERSION, 0, FILE_FINALIZED, 0};
    fwrite(&header, sizeof header, 1, out);
    ZSTD_CCtx *context = checked(ZSTD_createCCtx());
    byte_array payload = {0};
    ARRAY_EACH (block, file->blocks) {
        progress_show("compressing", block->offset, file->size);
        if (process_file_read(file, block, &payload))
            write_block(out, block->header, &payload, context);
    }
    free(payload.items);
    ZSTD_freeCCtx(context);
    long length = ftell(out);
    header.length = (uint64_t)length;
    fseek(out, 0, SEEK_SET);
    fwrite(&header, sizeof header, 1, out);
    fseek(out, length, SEEK_SET);
    return file->damaged_places == 0;
}
