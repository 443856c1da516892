#include "runtime/trace/holdings.h"

#include <sys/mman.h>

#include "runtime/base/mask.h"
#include "runtime/record/store.h"
#include "runtime/trace/tracer.h"

__thread struct holdings_record *current_holdings __attribute__((tls_model("initial-exec")));

/* For threads that got no room in the file, so that they do not ask again. It stays full. */
static struct holdings_record unrecorded = {.count = MOST_HOLDINGS};

static void add_record(void *tracer)
{
    static const struct holdings_record nothing;
    if (current_holdings || tracer != current_tracer)
        return;
    struct holdings_record *held =
        store_add_live_record(BLOCK_HOLDINGS, current_tracer->setup.thread, &nothing, sizeof nothing, "");
    current_holdings = held ? held : &unrecorded;
}

static struct holdings_record *own_holdings(void)
{
    struct tracer *tracer = current_holdings ? NULL : tracer_claim_plainly(OWN_FRAME());
    if (tracer) {
        tracer_call_aside(tracer, add_record, tracer);
        tracer_unclaim(tracer);
    }
    struct holdings_record *held = holdings_if_kept();
    return held == &unrecorded ? NULL : held;
}

void holdings_add_slowly(uintptr_t entry)
{
    struct holdings_record *held = own_holdings();
    if (!held)
        return;
    uint32_t count = __atomic_load_n(&held->count, __ATOMIC_RELAXED);
    if (count < MOST_HOLDINGS)
        holdings_append(held, count, entry);
    else
        held->unlisted++;
}

/* MOST_HOLDINGS if it is not there. */
static uint32_t position_of(const struct holdings_record *held, uint32_t count, uintptr_t lock)
{
    for (uint32_t i = count <= MOST_HOLDINGS ? count : 0; i-- > 0;)
        if ((held->locks[i] ^ lock) <= HELD_TO_READ)
            return i;
    return MOST_HOLDINGS;
}

void holdings_remove_slowly(uintptr_t lock)
{
    struct holdings_record *held = own_holdings();
    if (!held)
        return;
    uint32_t count = __atomic_load_n(&held->count, __ATOMIC_RELAXED);
    uint32_t position = position_of(held, count, lock);
    if (position < MOST_HOLDINGS) {
        held->locks[position] = held->locks[count - 1];
        __atomic_store_n(&held->count, count - 1, __ATOMIC_RELEASE);
    } else if (held->unlisted > 0) {
        held->unlisted--;
    } else {
        held->doubts |= doubt_about(lock);
    }
}

bool holdings_include(const void *lock)
{
    const struct holdings_record *held = holdings_if_kept();
    return held && position_of(held, held->count, (uintptr_t)lock) < MOST_HOLDINGS;
}

void holdings_after_fork(void)
{
    uintptr_t start = (uintptr_t)current_holdings;
    if (start && current_holdings != &unrecorded)
        SYS(SYS_mmap, page_of(start), start + sizeof *current_holdings - page_of(start),
            PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    current_holdings = NULL;
}
