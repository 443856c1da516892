/* The layout of a process file, shared by the writer and the reader. docs/format.md describes it. */
#ifndef LOCKSTEP_FORMAT_RECORDS_H
#define LOCKSTEP_FORMAT_RECORDS_H

#include <stddef.h>
#include <stdint.h>

#define FORMAT_VERSION 1
#define FILE_MAGIC "LOCKSTEP"
#define BLOCK_MAGIC 0x4b4c42a7u
#define BLOCK_ALIGNMENT 8
#define BLOCK_MAX_CAPACITY (1u << 20)
#define PROCESS_FILE_SUFFIX ".rec"
#define SYMBOL_FILE_SUFFIX ".sym"
#define SOURCE_FILE_SUFFIX ".src"
#define BUILD_ID_MAX 64
#define HOST_NAME_SIZE 72
#define THREAD_NAME_SIZE 16
#define MODULE_ID_LIMIT (1u << 16)

struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t version_complement; /* tells a newer version from a damaged one */
    uint64_t length;             /* where the last block ends */
    uint32_t flags;
    uint32_t reserved;
};

enum { FILE_FINALIZED = 1 };

enum block_kind {
    BLOCK_PROCESS = 1,
    BLOCK_STATUS,
    BLOCK_THREAD,
    BLOCK_MODULE,
    BLOCK_LAUNCH,
    BLOCK_SAMPLES,
    BLOCK_AFFINITY,
    /* Those of format/trace.h. */
    BLOCK_TRACE,
    BLOCK_CLOCK,
    BLOCK_PLACE,
    BLOCK_NAME,
    BLOCK_TEAM,
    BLOCK_SITES,
    BLOCK_SPANS,
    BLOCK_EVENTS,
    /* Those of format/mpi.h. */
    BLOCK_RANK,
    BLOCK_CHANNELS,
    BLOCK_AWAITING,
    /* Those of format/stuck.h. */
    BLOCK_HOLDINGS,
    BLOCK_LAST_ACT,
    /* Those of format/counters.h. */
    BLOCK_COUNTERS,
    BLOCK_COUNTS,
    /* Those of format/heap.h. */
    BLOCK_HEAP,
    BLOCK_HEAP_SITES,
};

enum {
    BLOCK_LIVE = 1, /* rewritten in place, so it has no checksum */
    BLOCK_ZSTD = 2,
    BLOCK_RING = 4, /* may pass to another thread, so its header's checksum ends before that field */
};

struct block_header {
    uint32_t magic;
    uint16_t kind;
    uint16_t flags;
    uint32_t capacity; /* bytes between this header and the next */
    uint32_t thread;
    uint32_t sequence; /* counts a thread's blocks of this kind from 0 */
    uint32_t header_checksum;
    uint64_t fill; /* bytes used and their checksum in one word, so that one store publishes both */
};

#define CHECKSUM_START 0x811c9dc5u

static inline uint32_t checksum_add(uint32_t sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const uint8_t *)bytes)[i]) * 0x01000193u;
    return sum;
}

static inline uint32_t block_header_checksum(const struct block_header *header)
{
    return checksum_add(CHECKSUM_START, header,
                        header->flags & BLOCK_RING ? offsetof(struct block_header, thread)
                                                   : offsetof(struct block_header, header_checksum));
}

static inline uint64_t block_fill(uint32_t used, uint32_t checksum)
{
    return (uint64_t)checksum << 32 | used;
}

static inline uint32_t block_fill_used(uint64_t fill)
{
    return (uint32_t)fill;
}

static inline uint32_t block_fill_checksum(uint64_t fill)
{
    return (uint32_t)(fill >> 32);
}

enum {
    PROCESS_FORKED = 1,
    PROCESS_LAUNCHER = 2, /* of parallel jobs; it is not measured */
};

struct process_record {
    uint64_t start_ns; /* CLOCK_MONOTONIC; every other time in the file counts from here */
    uint64_t start_realtime_ns;
    uint64_t birth_ticks; /* the kernel's start time of the process, which exec keeps */
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t flags;
    uint32_t rate_hz;
    uint32_t tick_ns;
    uint32_t reserved;
    char host[HOST_NAME_SIZE];
    char name[THREAD_NAME_SIZE]; /* the main thread's at the start, which is the program's */
};

enum process_state { PROCESS_RUNNING, PROCESS_EXITED, PROCESS_EXECED };

struct status_record {
    uint64_t end_ns;
    uint64_t cpu_ns;             /* of the whole process when the image ended */
    uint64_t exec_thread_cpu_ns; /* of the thread that called exec, whose clock the next image inherits */
    uint64_t lost_records;
    uint64_t lost_cpu_ns;
    uint32_t lost_threads;
    uint32_t loss_errno;
    uint32_t state;
    uint32_t reserved;
};

enum {
    THREAD_NEVER_STARTED = 1 << 0,
    THREAD_USED_PERF = 1 << 1,
    THREAD_USED_TIMER = 1 << 2,
    THREAD_FIXED_PERIOD = 1 << 3,
    THREAD_NO_CLOCK = 1 << 4,
    THREAD_ACCOUNT_OPEN = 1 << 5,
    THREAD_ACCOUNT_LATE = 1 << 6, /* the thread ran before the recording window opened */
    THREAD_AWAITED_PERF = 1 << 7, /* only read: its first ticks are stored as perf samples */
    THREAD_UNSAMPLED = 1 << 8,    /* by request; its timer only keeps its records up to date */
};

enum sample_source {
    SOURCE_PERF,
    SOURCE_TIMER,
    SOURCE_KERNEL, /* a tick in the kernel, beside perf samples of user time */
    SOURCE_COUNT,
};

/* The cpu fields are readings of the scheduler's exact clock, the tick fields of the tick-counted one. */
struct thread_record {
    uint64_t start_ns;
    uint64_t end_ns; /* 0 for a thread that lives as long as the image */
    uint64_t cpu_begin_ns;
    uint64_t cpu_end_ns;
    uint64_t tick_begin_ns;
    uint64_t tick_end_ns;
    uint64_t weight_ns[SOURCE_COUNT]; /* of all its samples by then, lost ones included */
    uint32_t tid;
    uint32_t flags;
    char name[THREAD_NAME_SIZE];
};

/* The cores that a thread may run on, a bit for each. */
struct affinity_record {
    uint64_t cores[16];
};

enum { MODULE_EXECUTABLE = 1, MODULE_VDSO = 2, MODULE_RUNTIME = 4 };

/* The path follows, without a terminator. */
struct module_record {
    uint64_t file_size; /* with the time, identifies a file that has no build id */
    uint64_t file_mtime_ns;
    uint32_t id;
    uint16_t flags;
    uint16_t build_id_size;
    uint8_t build_id[BUILD_ID_MAX];
};

enum launch_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_STATIC,
    OBSTACLE_32_BIT,
    OBSTACLE_SET_ID,
    OBSTACLE_OTHER_LIBC,
    OBSTACLE_OWN_ENVIRONMENT,
    OBSTACLE_RUNTIME_UNREADABLE,
    OBSTACLE_NO_INTERPRETER,
    OBSTACLE_COUNT,
};

/* A program that this process started. The path follows, without a terminator. */
struct launch_record {
    uint64_t time_ns;
    uint32_t pid; /* 0 if unknown */
    uint16_t obstacle;
    uint16_t failed;
};

/* Each record of a samples block is a tag byte and then varints. */
enum {
    TAG_SYNC = 1,      /* time in us, id of the next node */
    TAG_NODE = 2,      /* own id minus the parent's, module, offset */
    TAG_CPU = 3,       /* us since the last time, us of CPU since the last such record */
    TAG_EVENTS = 4,    /* us since the last time, node, how many of the sampled event */
    TAG_SAMPLE = 0x10, /* us since the last time, node, and the weight in us if it changed */
    TAG_SAMPLE_SOURCE_MASK = 0x03,
    TAG_SAMPLE_HAS_WEIGHT = 0x04,
    TAG_SAMPLE_IN_WAIT = 0x08,
};

/* Offsets in module 0 mark what is not an address. */
enum marker {
    MARKER_UNKNOWN_CODE,
    MARKER_OMITTED,
    MARKER_CUT_NO_TABLE,
    MARKER_CUT_BAD_FRAME,
    MARKER_CUT_OTHER_STACK,
    MARKER_CUT_TOO_DEEP,
    MARKER_CUT_IN_KERNEL,
    MARKER_TEAM, /* between the stack that forked a region and a worker's own */
    MARKER_PAUSED,
    /* As the innermost frame, these say what the thread was waiting for. */
    MARKER_AT_BARRIER,
    MARKER_FOR_LOCK,
    MARKER_FOR_CONDITION,
    MARKER_FOR_JOIN,
    MARKER_IDLE,
    /* Made by the reader, never stored. */
    MARKER_START_UP,
    MARKER_OPENMP_RUNTIME,
    MARKER_GPU_RUNTIME,
    MARKER_COUNT,
};

static inline int marker_is_cut(uint64_t marker)
{
    return marker >= MARKER_CUT_NO_TABLE && marker <= MARKER_CUT_IN_KERNEL;
}

#endif
