#include "symbols/dwarf_names.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/names.h"
#include "util/text.h"

#define LONGEST_CHAIN 32

enum language { LANGUAGE_OTHER, LANGUAGE_CXX, LANGUAGE_FORTRAN };

static enum language language_of(Dwarf_Die *die)
{
    Dwarf_Die unit;
    switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
        return LANGUAGE_CXX;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
        return LANGUAGE_FORTRAN;
    default:
        return LANGUAGE_OTHER;
    }
}

bool dwarf_unit_is_fortran(Dwarf_Die *unit)
{
    return language_of(unit) == LANGUAGE_FORTRAN;
}

static bool follow(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, name, &attribute), &target))
        return false;
    *die = target;
    return true;
}

static const char *linkage_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}

const char *dwarf_function_symbol(Dwarf_Die *function)
{
    const char *name = linkage_name(function);
    return name ? name : dwarf_diename(function);
}

bool dwarf_function_is_outlined(Dwarf_Die *function)
{
    const char *name = dwarf_function_symbol(function);
    return name && name_is_outlined(name);
}

static bool leave_outlined_body(struct dwarf_index *index, Dwarf_Die *die)
{
    Dwarf_Die parent;
    if (!dwarf_function_is_outlined(die) || !dwarf_index_parent(index, die, &parent) ||
        dwarf_tag(&parent) != DW_TAG_subprogram)
        return false;
    *die = parent;
    return true;
}

Dwarf_Die dwarf_function_origin(struct dwarf_index *index, Dwarf_Die function)
{
    for (int i = 0; i < LONGEST_CHAIN; i++)
        if (!follow(&function, DW_AT_abstract_origin) && !leave_outlined_body(index, &function))
            break;
    return function;
}

static char *own_name(Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (!name && dwarf_function_is_outlined(die))
        name = linkage_name(die);
    int line = 0;
    if (name && dwarf_tag(die) == DW_TAG_module) /* a submodule is MODULE.SUBMODULE */
        return format_text("%.*s", (int)strcspn(name, "."), name);
    if (name)
        return name_from_symbol(name, false);
    if (dwarf_tag(die) == DW_TAG_namespace)
        return copy_text("(anonymous namespace)");
    return dwarf_decl_line(die, &line) == 0 ? format_text("{lambda@%d}", line) : copy_text("{lambda}");
}

static char *qualified_name(struct dwarf_index *index, Dwarf_Die die, enum language language, unsigned depth)
{
    const char *mangled = dwarf_tag(&die) == DW_TAG_subprogram ? linkage_name(&die) : NULL;
    if (mangled && text_starts_with(mangled, "_Z"))
        return name_from_symbol(mangled, false);
    for (int i = 0; i < LONGEST_CHAIN; i++)
        if (!follow(&die, DW_AT_abstract_origin) && !follow(&die, DW_AT_specification))
            break;
    Dwarf_Die parent;
    char *name = own_name(&die);
    if (language == LANGUAGE_OTHER || depth == LONGEST_CHAIN || !dwarf_index_parent(index, &die, &parent))
        return name;
    AUTO_FREE char *scope = qualified_name(index, dwarf_function_origin(index, parent), language, depth + 1);
    char *qualified = format_text("%s::%s", scope, name);
    free(name);
    return qualified;
}

char *dwarf_function_name(struct dwarf_index *index, Dwarf_Die *origin, bool *prefer_symbol)
{
    const char *name = dwarf_diename(origin);
    const char *mangled = linkage_name(origin);
    enum language language = language_of(origin);
    /* GCC gives no mangled name to C++ functions of one file, and glibc exports names without underscores. */
    *prefer_symbol =
        !name || (language == LANGUAGE_CXX ? !mangled : language == LANGUAGE_OTHER && name[0] == '_');
    return name || mangled ? qualified_name(index, *origin, language, 0) : NULL;
}
