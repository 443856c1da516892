#include "symbols/names.h"

#include <ctype.h>
#include <demangle.h>
#include <setjmp.h>
#include <string.h>

#include "format/hash.h"
#include "util/text.h"

/* The demangler takes stack in proportion to its input, and its output can grow exponentially. */
#define LONGEST_MANGLED 16384
#define LONGEST_DEMANGLED ((size_t)256 << 10)
#define LONGEST_NAME 4096
#define DEEPEST_KEPT_TEMPLATE 6

static bool is_clone_suffix(const char *suffix)
{
    static const char *const kinds[] = {"cold",       "part", "isra",   "constprop",  "lto_priv",
                                        "localalias", "llvm", "__uniq", "specialized"};
    size_t length = strcspn(suffix, ".");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strlen(kinds[i]) == length && strncmp(suffix, kinds[i], length) == 0)
            return true;
    return length > 0 && strspn(suffix, "0123456789") == length;
}

static const char *outlined_suffix(const char *symbol)
{
    static const char *const kinds[] = {
        "._omp_fn",      "._omp_cpyfn", "._loopfn",                           /* GCC */
        ".omp_outlined", ".omp_task",   ".omp.reduction", ".omp.copyprivate", /* Clang */
        ".red_init",     ".red_comb",   ".red_fini",                          /* Clang's task reductions */
        "..omp_par",     ".DIR.OMP",    ".extracted",                         /* Flang and Intel */
    };
    for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++)
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            if (text_starts_with(dot, kinds[i]) && !isalnum((unsigned char)dot[strlen(kinds[i])]))
                return dot;
    return NULL;
}

/* Intel's classic compilers write L_FUNCTION_LINE__par_KIND. Gives the end of FUNCTION. */
static const char *classic_outlined_suffix(const char *symbol)
{
    const char *kind = text_starts_with(symbol, "L_") ? strstr(symbol, "__par_") : NULL;
    if (!kind)
        return NULL;
    const char *line = kind;
    while (isdigit((unsigned char)line[-1]))
        line--;
    return line < kind && line - symbol > 3 && line[-1] == '_' ? line - 1 : NULL;
}

bool name_is_outlined(const char *symbol)
{
    return outlined_suffix(symbol) || classic_outlined_suffix(symbol);
}

bool name_hides_container(const char *symbol)
{
    return symbol[0] == '.' && outlined_suffix(symbol);
}

bool name_is_openmp_runtime(const char *name)
{
    /* Not all of omp_ and kmp_, which programs use for kernels and for string search. */
    static const char *const prefixes[] = {"gomp_",
                                           "GOMP_",
                                           "__kmp",
                                           "___kmp",
                                           "kmpc_",
                                           "kmp_flag",
                                           "kmp_basic_flag",
                                           "kmp_atomic_flag",
                                           "__ompt_",
                                           "omp_get_",
                                           "omp_set_",
                                           "omp_unset_",
                                           "omp_test_lock",
                                           "omp_test_nest_lock",
                                           "omp_init_lock",
                                           "omp_init_nest_lock",
                                           "omp_destroy_lock",
                                           "omp_destroy_nest_lock",
                                           "omp_in_parallel",
                                           "omp_in_final",
                                           "omp_fulfill_event",
                                           "prio_splay_tree_",
                                           "priority_tree_next_task"};
    const char *scope_end = text_starts_with(name, "_INTERNAL") ? strstr(name, "::") : NULL;
    if (scope_end) /* Intel's namespace for static functions */
        name = scope_end + strlen("::");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

static void drop_outlined_suffix(char *symbol)
{
    const char *suffix = outlined_suffix(symbol);
    if (suffix) {
        symbol[suffix - symbol] = '\0';
    } else if ((suffix = classic_outlined_suffix(symbol))) {
        symbol[suffix - symbol] = '\0';
        memmove(symbol, symbol + strlen("L_"), strlen(symbol + strlen("L_")) + 1);
    }
}

static void drop_suffixes(char *symbol)
{
    if (name_hides_container(symbol)) /* only its number tells it from the others */
        return;
    symbol[strcspn(symbol, "@")] = '\0';
    drop_outlined_suffix(symbol);
    for (char *dot = symbol; *symbol && (dot = strchr(dot + 1, '.'));)
        if (is_clone_suffix(dot + 1)) {
            *dot = '\0';
            return;
        }
}

struct demangling {
    byte_array text;
    jmp_buf too_long;
};

static void collect(const char *piece, size_t size, void *context)
{
    struct demangling *demangling = context;
    bytes_append(&demangling->text, piece, size);
    if (demangling->text.count > LONGEST_DEMANGLED)
        longjmp(demangling->too_long, 1); /* the callback interface allocates nothing */
}

static bool run_demangler(const char *symbol, struct demangling *demangling)
{
    if (setjmp(demangling->too_long))
        return true;
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT,
                                      collect, demangling);
}

static void replace_all(char *text, const char *from, const char *shorter)
{
    char *out = text;
    for (const char *found; (found = strstr(text, from)); text = (char *)found + strlen(from)) {
        memmove(out, text, (size_t)(found - text));
        out = mempcpy(out + (found - text), shorter, strlen(shorter));
    }
    memmove(out, text, strlen(text) + 1);
}

static char *demangle(const char *symbol)
{
    struct demangling demangling = {0};
    if (strlen(symbol) > LONGEST_MANGLED || !run_demangler(symbol, &demangling)) {
        free(demangling.text.items);
        return copy_text(symbol);
    }
    ARRAY_PUSH(demangling.text, 0);
    char *name = (char *)demangling.text.items;
    replace_all(name, "[abi:cxx11]", "");
    replace_all(name, "std::__cxx11::", "std::");
    replace_all(name, "std::__1::", "std::");
    replace_all(name, "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
                "std::string");
    return name;
}

static char *fortran_name(char *symbol, bool fortran)
{
    size_t length = strlen(symbol);
    char *separator = strstr(symbol, "_MOD_");
    if (separator && text_starts_with(symbol, "__") && separator > symbol + 2)
        return format_text("%.*s::%s", (int)(separator - symbol - 2), symbol + 2,
                           separator + strlen("_MOD_"));
    if (fortran && length > 1 && islower((unsigned char)symbol[0]) && symbol[length - 1] == '_') {
        symbol[length - 1] = '\0';
        if ((separator = strstr(symbol, "_mp_"))) /* Intel's compilers */
            return format_text("%.*s::%s", (int)(separator - symbol), symbol, separator + strlen("_mp_"));
    }
    return copy_text(symbol);
}

char *name_from_symbol(const char *symbol, bool fortran)
{
    AUTO_FREE char *plain = copy_text(symbol);
    drop_suffixes(plain);
    AUTO_FREE char *name = text_starts_with(plain, "_Z") ? demangle(plain) : fortran_name(plain, fortran);
    if (strlen(name) <= LONGEST_NAME)
        return copy_text(name);
    /* The hash keeps instances apart that differ only in what was folded. */
    AUTO_FREE char *folded = name_shorten(name, LONGEST_NAME);
    return format_text("%.*s #%08x", LONGEST_NAME, folded, (unsigned)hash_bytes(0, plain, strlen(plain)));
}

/* How many bytes at `at` hold brackets that neither open nor close anything. */
static size_t literal_length(const char *name, const char *at)
{
    static const char *const literals[] = {
        "operator<<=", "operator>>=", "operator<=>",          "operator->*", "operator<<",
        "operator>>",  "operator<=",  "operator>=",           "operator->",  "operator()",
        "operator<",   "operator>",   "(anonymous namespace)"};
    if (*at != '(' && (*at != 'o' || (at > name && (isalnum((unsigned char)at[-1]) || at[-1] == '_'))))
        return 0;
    for (size_t i = 0; i < COUNT_OF(literals); i++)
        if (text_starts_with(at, literals[i]))
            return strlen(literals[i]);
    return 0;
}

/* Drops what is nested deeper than `kept` in the two brackets. */
static char *fold(const char *name, const char *brackets, unsigned kept, const char *filler)
{
    byte_array out = {0};
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        size_t literal =
            at[0] == brackets[0] && at[1] == brackets[1] && *filler ? 2 : literal_length(name, at);
        bool visible = depth <= kept;
        if (literal == 0 && *at == brackets[0] && depth++ == kept) {
            bytes_append(&out, filler, strlen(filler));
            continue;
        }
        if (literal == 0 && *at == brackets[1] && depth > 0)
            depth--;
        if (visible)
            bytes_append(&out, at, literal ? literal : 1);
        at += literal ? literal - 1 : 0;
    }
    ARRAY_PUSH(out, 0);
    return (char *)out.items;
}

static char *fold_if_shorter(char *name, size_t length, const char *brackets, unsigned kept,
                             const char *filler)
{
    if (strlen(name) <= length)
        return name;
    char *folded = fold(name, brackets, kept, filler);
    bool shorter = strlen(folded) < strlen(name);
    free(shorter ? name : folded);
    return shorter ? folded : name;
}

char *name_shorten(const char *name, size_t length)
{
    char *shortened = copy_text(name);
    for (unsigned kept = DEEPEST_KEPT_TEMPLATE + 1; kept-- > 0;)
        shortened = fold_if_shorter(shortened, length, "<>", kept, "<...>");
    return fold_if_shorter(shortened, length, "()", 0, "(...)");
}

char *name_bare(const char *name)
{
    AUTO_FREE char *without_arguments = fold(name, "<>", 0, "");
    char *bare = fold(without_arguments, "()", 0, "");
    replace_all(bare, " const", "");
    replace_all(bare, " &&", "");
    replace_all(bare, " &", "");
    return bare;
}
