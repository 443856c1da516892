# The flags of the rest, such as a sanitizer's, must not reach the user's process.
string(REGEX REPLACE "-fsanitize[^ ]*" "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")

# Optimised always, for the tail calls. Not fortified: it renames functions that the hooks define.
# Not vectorised: a wide load of fields that were just stored one by one stalls.
set(runtime_flags
    -O2
    -U_FORTIFY_SOURCE
    -fno-builtin
    -fno-tree-vectorize
    -fvisibility=hidden
    -fasynchronous-unwind-tables
    -fcf-protection=none
    -fno-lto)

# What works without the hooks, so that unit tests can link it.
file(
  GLOB_RECURSE
  engine_sources
  CONFIGURE_DEPENDS
  ../job/*.c
  base/*.c
  record/*.c
  sample/*.c
  trace/*.c
  unwind/*.c)
list(FILTER engine_sources EXCLUDE REGEX "/strings.c$")
add_library(lockstep-engine STATIC ${engine_sources} ../elf/eh_frame.c ../elf/program.c)
set_target_properties(lockstep-engine PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(lockstep-engine PRIVATE ${runtime_flags})
target_include_directories(lockstep-engine SYSTEM PRIVATE ${ELFUTILS_INCLUDE_DIRS})
target_link_libraries(lockstep-engine PUBLIC ${CMAKE_DL_LIBS} pthread)

file(
  GLOB_RECURSE
  hook_sources
  CONFIGURE_DEPENDS
  hooks/*.c
  mpi/*.c
  openmp/*.c
  process/*.c)
add_library(lockstep-runtime MODULE ${hook_sources} base/strings.c)
target_compile_options(lockstep-runtime PRIVATE ${runtime_flags})
target_link_libraries(lockstep-runtime PRIVATE lockstep-engine)
target_link_options(
  lockstep-runtime PRIVATE LINKER:-z,now,-z,initfirst,-z,nodelete,-z,defs,-z,separate-code
  LINKER:-Bsymbolic-functions,--hash-style=gnu
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(
  lockstep-runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${RUNTIME_DIRECTORY}
                              LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
