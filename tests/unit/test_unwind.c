/* libgcc's unwinder is the oracle: interrupted anywhere, both must see the same stack. */
#include <alloca.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#include "format/records.h"
#include "runtime/unwind/unwind.h"
#include "unit.h"

#define NOINLINE __attribute__((noinline))
#define INTERRUPTIONS 3000
#define DEEP 5000

#if defined(__x86_64__)
#define GENERAL_REGISTERS(context) (context).uc_mcontext.gregs
#define STACK_POINTER(context) (context).uc_mcontext.gregs[REG_RSP]
#define PROGRAM_COUNTER(context) (context).uc_mcontext.gregs[REG_RIP]
#else
#define GENERAL_REGISTERS(context) (context).uc_mcontext.regs
#define STACK_POINTER(context) (context).uc_mcontext.sp
#define PROGRAM_COUNTER(context) (context).uc_mcontext.pc
#endif

static struct unwinder unwinder;
static struct stack ours;
static struct stack oracle;
static volatile sig_atomic_t interruptions, mismatches;
static volatile long sink;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *interrupted_pc)
{
    int exact;
    uintptr_t pc = _Unwind_GetIPInfo(context, &exact);
    if (pc == 0 || (oracle.depth == 0 && !(exact && pc == (uintptr_t)interrupted_pc)))
        return _URC_NO_REASON;
    const struct mapped_module *module = module_at(&unwinder.modules, pc - !exact);
    if (module) /* an emulator returns from handlers through code in none */
        oracle.frames[oracle.depth++] = frame_at(module->id, pc - !exact - module->bias);
    return oracle.depth < STACK_MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void compare_unwinders(const ucontext_t *context)
{
    unwind(&unwinder, context, &ours);
    if (!module_at(&unwinder.modules, arch_instruction_pointer(context))) /* libgcc can crash there */
        return;
    oracle.depth = 0;
    _Unwind_Backtrace(note_frame, (void *)arch_instruction_pointer(context));
    if (oracle.depth <= 1) /* libgcc cannot leave a PLT that has no unwind entry */
        return;
    mismatches +=
        ours.depth != oracle.depth || memcmp(ours.frames, oracle.frames, ours.depth * sizeof(uint64_t)) != 0;
    interruptions++;
}

/* A repeating timer would leave no time between the handlers under an emulator. */
static void on_alarm(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    compare_unwinders(context);
    if (interruptions < INTERRUPTIONS)
        ualarm(200, 0);
}

static void start_unwinder(void)
{
    loader_init();
    extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier)
    uintptr_t top = (uintptr_t)__libc_stack_end + sizeof(uintptr_t);
    unwinder_start(&unwinder, (struct address_range){top - (4 << 20), top}, 0);
}

static NOINLINE int compare_numbers(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

/* Aligning the stack beside alloca needs a DWARF expression for the CFA. */
static NOINLINE void realigned(size_t count)
{
    _Alignas(256) volatile long aligned[4] = {0};
    long *numbers = alloca(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (long)random_below(1000) + aligned[i % 4];
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    sink += numbers[0];
}

static NOINLINE void recurse(long depth, void (*bottom)(size_t))
{
    if (depth > 0)
        recurse(depth - 1, bottom);
    else
        bottom(1 + random_below(50));
    sink += depth;
}

static void work_in_handler(int number)
{
    recurse(number, realigned);
}

TEST(agrees_with_libgcc)
{
    start_unwinder();
    _Unwind_Backtrace(note_frame, NULL); /* its first call allocates */
    signal(SIGUSR1, work_in_handler);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO}, NULL);
    ualarm(200, 0);
    while (interruptions < INTERRUPTIONS) {
        recurse((long)random_below(40), realigned);
        raise(SIGUSR1);
    }
    assert_int_equal(mismatches, 0);
}

static NOINLINE void unwind_here(size_t unused)
{
    ucontext_t context;
    getcontext(&context);
    unwind(&unwinder, &context, &ours);
    sink += (long)unused;
}

static NOINLINE void by_one_way(long depth)
{
    recurse(depth, unwind_here);
    sink += 1;
}

static NOINLINE void by_another_way(long depth)
{
    recurse(depth, unwind_here);
    sink += 2;
}

/* The outer end of a deep stack is remembered, and must be noticed to have changed. */
TEST(deep_stacks_keep_their_true_ends)
{
    void (*volatile ways[])(long) = {by_one_way, by_another_way};
    struct stack shallow[2];
    start_unwinder();
    for (int round = 0; round < 300; round++) {
        unsigned way = round < 2 ? (unsigned)round : (unsigned)random_below(2);
        long depth = round < 2 ? 1 : round % 2 ? DEEP : STACK_MAX_FRAMES - 20 + (long)random_below(300);
        ways[way](depth);
        if (round < 2)
            shallow[way] = ours;
        unsigned outer = shallow[way].depth - 2;
        bool fits = shallow[way].depth + depth - 1 < STACK_MAX_FRAMES;
        assert_int_equal(ours.depth, fits ? shallow[way].depth + depth - 1 : STACK_MAX_FRAMES - 1);
        assert_int_equal(ours.frames[INNER_FRAMES] == MARKER_OMITTED, !fits);
        assert_int_equal(ours.frames[0], shallow[way].frames[0]);
        for (unsigned i = 0; i < outer; i++) /* the compiler may copy this function's own call */
            assert_true(i == 2 || ours.frames[ours.depth - outer + i] == shallow[way].frames[2 + i]);
    }
}

TEST(garbage_registers_give_a_cut_stack)
{
    ucontext_t context;
    start_unwinder();
    getcontext(&context);
    uintptr_t guard = (uintptr_t)mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int round = 0; round < 20000; round++) {
        for (size_t i = 0; i < sizeof GENERAL_REGISTERS(context) / sizeof(greg_t); i++)
            GENERAL_REGISTERS(context)
        [i] = round % 2 ? (greg_t)random_below(UINT64_MAX) : (greg_t)guard + 8 * (greg_t)random_below(1000);
        STACK_POINTER(context) = GENERAL_REGISTERS(context)[0];
        PROGRAM_COUNTER(context) = (greg_t)dlsym(RTLD_NEXT, "qsort") + (greg_t)random_below(200000);
        unwind(&unwinder, &context, &ours);
        assert_true(marker_is_cut(ours.frames[ours.depth - 1]));
    }
}

#if defined(__aarch64__)
/* The head of a PLT, which pushes two words, and then a stub. Neither has an unwind entry. */
extern const uint32_t plt[] __attribute__((visibility("hidden")));
__asm__(".text\n.balign 4\nplt:\n"
        "stp x16, x30, [sp, -16]!\nadrp x16, plt\nldr x17, [x16]\nadd x16, x16, 8\nbr x17\n"
        "bti c\nadrp x16, plt\nldr x17, [x16]\nadd x16, x16, 8\nautia1716\nbr x17\n");

TEST(each_instruction_of_a_plt_leads_to_the_caller)
{
    ucontext_t context;
    start_unwinder();
    getcontext(&context);
    unwind(&unwinder, &context, &oracle);
    for (unsigned i = 1; i <= 10; i++) {
        ucontext_t in_stub = context;
        in_stub.uc_mcontext.regs[30] = PROGRAM_COUNTER(context);
        PROGRAM_COUNTER(in_stub) = (uintptr_t)&plt[i];
        STACK_POINTER(in_stub) -= i <= 4 ? 16 : 0;
        unwind(&unwinder, &in_stub, &ours);
        assert_int_equal(ours.depth, oracle.depth + 1);
        assert_memory_equal(ours.frames + 2, oracle.frames + 1, (oracle.depth - 1) * sizeof(uint64_t));
    }
}
#define TESTS_OF_THIS_CPU cmocka_unit_test(each_instruction_of_a_plt_leads_to_the_caller),
#else
static const char *fini_of(void *library)
{
    const struct link_map *link;
    assert_int_equal(dlinfo(library, RTLD_DI_LINKMAP, &link), 0);
    const ElfW(Dyn) *entry = link->l_ld;
    for (; entry->d_tag != DT_FINI; entry++)
        assert_int_not_equal(entry->d_tag, DT_NULL);
    return memmem((const void *)(link->l_addr + entry->d_un.d_ptr), 8, "\x48\x83\xec\x08", 4);
}

/* As if this function had jumped there, as the loader does. */
static NOINLINE void unwind_after_jump(const char *pc, size_t pushed)
{
    const greg_t *frame = __builtin_frame_address(0);
    ucontext_t context;
    getcontext(&context);
    unwind(&unwinder, &context, &oracle);
    PROGRAM_COUNTER(context) = (greg_t)pc;
    STACK_POINTER(context) = (greg_t)(frame + 1 - pushed);
    GENERAL_REGISTERS(context)[REG_RBP] = frame[0];
    unwind(&unwinder, &context, &ours);
    assert_int_equal(ours.depth, oracle.depth);
    assert_memory_equal(ours.frames + 1, oracle.frames + 1, (oracle.depth - 1) * sizeof(uint64_t));
}

TEST(each_instruction_of_a_fini_leads_to_the_caller)
{
    start_unwinder();
    void *library = dlopen("libm.so.6", RTLD_NOW);
    const char *fini = fini_of(library);
    assert_non_null(fini);
    for (size_t i = 0; i < 3; i++)
        unwind_after_jump(fini + 4 * i, i == 1);
    dlclose(library);
}
#define TESTS_OF_THIS_CPU cmocka_unit_test(each_instruction_of_a_fini_leads_to_the_caller),
#endif

/* What a glibc without _dl_find_object depends on. */
TEST(the_loaders_list_gives_the_same_objects)
{
    start_unwinder();
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    uintptr_t addresses[] = {(uintptr_t)recurse, (uintptr_t)dlsym(RTLD_NEXT, "qsort"),
                             (uintptr_t)dlsym(library, "ns_get16")};
    struct loaded_object expected = {0};
    struct loaded_object found = {0};
    for (unsigned i = 0; i < 3; i++) {
        assert_true(loader_find(addresses[i], NULL, &expected) &&
                    loader_search_list(addresses[i], NULL, &found));
        assert_int_equal(found.fingerprint, expected.fingerprint);
        assert_ptr_equal(found.table.header, expected.table.header);
        assert_int_equal(found.permanent, i < 2);
    }
    assert_true(loader_search_list(addresses[2], expected.link, &found));
    dlclose(library);
    assert_false(loader_search_list(addresses[2], expected.link, &found));
    assert_false(loader_search_list((uintptr_t)&found, NULL, &found));
}

RUN_TESTS(TESTS_OF_THIS_CPU cmocka_unit_test(agrees_with_libgcc),
          cmocka_unit_test(deep_stacks_keep_their_true_ends),
          cmocka_unit_test(garbage_registers_give_a_cut_stack),
          cmocka_unit_test(the_loaders_list_gives_the_same_objects))
