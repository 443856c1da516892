/* glibc's streams reach no preloaded `write`. Wrapping printf and its hundred kin would slow down calls that
   only fill a buffer, and count formatting as I/O. All of them get to the kernel through tables of functions,
   so the hooks go into those. */
#include "runtime/hooks/stdio.h"

#include "runtime/hooks/next.h"
#include "runtime/trace/names.h"
#include "runtime/trace/waits.h"

/* All the tables lie together, within this distance of the one that has a name. */
#define TABLES_REACH ((uintptr_t)4096)

static ssize_t read_stream(FILE *stream, void *bytes, ssize_t size)
{
    struct span span = io_begin(CALL_READ, CALLER(), stream->_fileno);
    ssize_t result = NEXT(_IO_file_read)(stream, bytes, size);
    io_end(span, result);
    return result;
}

static ssize_t write_stream(FILE *stream, const void *bytes, ssize_t size)
{
    struct span span = io_begin(CALL_WRITE, CALLER(), stream->_fileno);
    ssize_t result = NEXT(_IO_file_write)(stream, bytes, size);
    io_end(span, result);
    return result;
}

static void forget(const FILE *stream)
{
    descriptors_forget((unsigned)stream->_fileno, (unsigned)stream->_fileno);
}

static int close_stream(FILE *stream)
{
    struct span span = io_begin(CALL_CLOSE, CALLER(), stream->_fileno);
    forget(stream);
    int result = NEXT(_IO_file_close)(stream);
    io_end(span, result);
    return result;
}

static int close_command(FILE *stream)
{
    struct span span = wait_begin(CALL_CHILD, CALLER(), NULL, 0);
    forget(stream);
    int status = NEXT(_IO_proc_close)(stream);
    wait_end(span, true);
    return status;
}

#define STREAM_HOOKS(opening, reopening)                                                   \
    GLIBC_ONLY_HOOK(FILE *, opening, (const char *path, const char *mode))                 \
    {                                                                                      \
        struct span span = io_begin(CALL_OPEN, CALLER(), NO_DESCRIPTOR);                   \
        FILE *stream = NEXT(opening)(path, mode);                                          \
        io_end_opening(span, stream ? stream->_fileno : NO_DESCRIPTOR, AT_FDCWD, path);    \
        return stream;                                                                     \
    }                                                                                      \
    GLIBC_ONLY_HOOK(FILE *, reopening, (const char *path, const char *mode, FILE *stream)) \
    {                                                                                      \
        unsigned before = (unsigned)stream->_fileno;                                       \
        FILE *result = NEXT(reopening)(path, mode, stream);                                \
        descriptors_forget(before, before);                                                \
        return result;                                                                     \
    }
STREAM_HOOKS(fopen, freopen)
STREAM_HOOKS(fopen64, freopen64)

struct table_memory {
    uintptr_t table;
    struct address_range data;
    struct address_range read_only;
};

static int find_memory(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct table_memory *memory = argument;
    memory->read_only = (struct address_range){0};
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        struct address_range range = {start, start + segment->p_memsz};
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && range_holds(range, memory->table))
            memory->data = range;
        if (segment->p_type == PT_GNU_RELRO)
            memory->read_only = (struct address_range){page_of(range.low), page_of(range.high)};
    }
    return memory->data.high != 0;
}

static void replace_entries(const struct table_memory *memory)
{
    const void *const pairs[][2] = {{NEXT(_IO_file_read), read_stream},
                                    {NEXT(_IO_file_write), write_stream},
                                    {NEXT(_IO_file_close), close_stream},
                                    {NEXT(_IO_proc_close), close_command}};
    for (uintptr_t at = memory->table - TABLES_REACH; at < memory->table + TABLES_REACH; at += sizeof(void *))
        for (size_t i = 0; range_holds(memory->data, at) && i < sizeof pairs / sizeof *pairs; i++)
            if (pairs[i][0] && *(const void **)at == pairs[i][0])
                *(const void **)at = pairs[i][1];
}

void stdio_take_over(void)
{
    /* Asking for a version passes over the wrappers of sanitizers, which have not started yet. */
    __typeof__(dl_iterate_phdr) *iterate = dlvsym(RTLD_NEXT, "dl_iterate_phdr", ARCH_FIRST_GLIBC);
    struct table_memory memory = {(uintptr_t)dlsym(RTLD_NEXT, "_IO_file_jumps")};
    if (!registry->enabled || !iterate || !iterate(find_memory, &memory))
        return;
    uintptr_t size = memory.read_only.high - memory.read_only.low;
    if (SYS(SYS_mprotect, memory.read_only.low, size, PROT_READ | PROT_WRITE) < 0) {
        registry_note(TRACE_MISSES_STDIO);
        return;
    }
    replace_entries(&memory);
    SYS(SYS_mprotect, memory.read_only.low, size, PROT_READ);
}
