#include "runtime/sample/account.h"

#include <sys/prctl.h>

#include "kernel/syscall.h"
#include "kernel/text.h"
#include "runtime/base/clocks.h"
#include "runtime/base/descriptors.h"

#define LOG_EVERY_NS (48 * NS_PER_MS)

void account_create(struct account *account, uint32_t thread, uint64_t time_ns)
{
    *account = (struct account){.unrecorded = {.start_ns = time_ns}, .thread = thread};
    SYS(SYS_prctl, PR_GET_NAME, account->unrecorded.name);
    account->record =
        store_add_live_record(BLOCK_THREAD, thread, &account->unrecorded, sizeof account->unrecorded, "");
    if (!account->record) {
        account->record = &account->unrecorded;
        __atomic_add_fetch(&store_status()->lost_threads, 1, __ATOMIC_RELAXED);
        store_count_loss(0);
    }
}

static void read_clocks(struct account *account, pid_t tid)
{
    struct thread_record *record = account->record;
    uint64_t cpu_ns = clock_read_ns(clock_of_thread(tid, CPU_EXACT));
    uint64_t tick_ns = clock_read_ns(clock_of_thread(tid, CPU_ALL_TICKS));
    if (!(record->flags & THREAD_ACCOUNT_OPEN) || cpu_ns < record->cpu_end_ns ||
        tick_ns < record->tick_end_ns)
        return;
    record->cpu_end_ns = cpu_ns;
    record->tick_end_ns = tick_ns;
    memcpy(record->weight_ns, account->weight_ns, sizeof record->weight_ns);
}

void account_open(struct account *account, bool late)
{
    struct thread_record *record = account->record;
    record->flags |= THREAD_ACCOUNT_OPEN | (late ? THREAD_ACCOUNT_LATE : 0);
    read_clocks(account, 0);
    record->cpu_begin_ns = account->logged_cpu_ns = record->cpu_end_ns;
    record->tick_begin_ns = record->tick_end_ns;
}

static void note_affinity(struct account *account, pid_t tid)
{
    struct affinity_record now = {0};
    if (SYS(SYS_sched_getaffinity, tid, sizeof now.cores, now.cores) <= 0)
        return;
    if (account->affinity)
        *account->affinity = now;
    else
        account->affinity = store_add_live_record(BLOCK_AFFINITY, account->thread, &now, sizeof now, "");
}

void account_update(struct account *account, struct sample_log *log, uint64_t time_ns)
{
    read_clocks(account, 0);
    uint64_t unlogged_ns = account->record->cpu_end_ns - account->logged_cpu_ns;
    if (unlogged_ns < LOG_EVERY_NS)
        return;
    SYS(SYS_prctl, PR_GET_NAME, account->record->name);
    note_affinity(account, 0);
    if (sample_log_add_cpu(log, time_ns, unlogged_ns / NS_PER_US))
        account->logged_cpu_ns += unlogged_ns / NS_PER_US * NS_PER_US;
}

void account_close(struct account *account)
{
    read_clocks(account, 0);
    note_affinity(account, 0);
    SYS(SYS_prctl, PR_GET_NAME, account->record->name);
    account->record->flags &= ~(uint32_t)THREAD_ACCOUNT_OPEN;
}

void account_settle(struct account *account)
{
    struct thread_record *record = account->record;
    char path[64] = "/proc/self/task/";
    char name[THREAD_NAME_SIZE + 1] = {0};
    read_clocks(account, (pid_t)record->tid);
    note_affinity(account, (pid_t)record->tid);
    if (record->tid == SYS(SYS_gettid)) {
        SYS(SYS_prctl, PR_GET_NAME, record->name);
        return;
    }
    text_append_number(path, sizeof path, record->tid, 10);
    text_append(path, sizeof path, "/comm");
    read_small_file(path, name, sizeof name);
    if (name[0]) {
        name[strlen(name) - 1] = '\0';
        memcpy(record->name, name, sizeof record->name);
    }
}
