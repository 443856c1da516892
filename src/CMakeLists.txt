# Everything below the commands, so that unit tests can link it.
file(GLOB sources CONFIGURE_DEPENDS */*.c symbols/*/*.c)
list(FILTER sources EXCLUDE REGEX "/src/(cli|compat)/[^/]*$")

# Keeps the files NAME*.c where the rest of the arguments holds, and no_NAME*.c elsewhere.
macro(choose_sources name)
  if(${ARGN})
    list(FILTER sources EXCLUDE REGEX "/no_${name}[a-z_]*[.]c$")
  else()
    list(FILTER sources EXCLUDE REGEX "/${name}[a-z_]*[.]c$")
  endif()
endmacro()
choose_sources(disassembler CAPSTONE_FOUND)
choose_sources(pprof PROTOBUF_FOUND AND PROTOC_C)
choose_sources(perfetto PROTOBUF_FOUND AND PROTOC_C)
choose_sources(otf2 OTF2_FOUND)
choose_sources(otf1 OTF_INCLUDE_DIR AND OTF_LIBRARY)
choose_sources(topology HWLOC_FOUND)
choose_sources(pfm_names PFM_INCLUDE_DIR AND PFM_LIBRARY)

set(template ${CMAKE_CURRENT_BINARY_DIR}/viewer.html)
file(GLOB viewer CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/viewer/*.html
     ${PROJECT_SOURCE_DIR}/viewer/*.css ${PROJECT_SOURCE_DIR}/viewer/*.js)
add_custom_command(
  OUTPUT ${template}
  COMMAND ${CMAKE_COMMAND} -DVIEWER=${PROJECT_SOURCE_DIR}/viewer -DOUTPUT=${template} -P
          ${PROJECT_SOURCE_DIR}/cmake/Viewer.cmake
  DEPENDS ${viewer} ${PROJECT_SOURCE_DIR}/cmake/Viewer.cmake
  COMMENT "Joining the viewer's files")
set_property(SOURCE page/page.c PROPERTY OBJECT_DEPENDS ${template})
set_property(SOURCE page/page.c PROPERTY COMPILE_DEFINITIONS VIEWER_TEMPLATE="${template}")

# These see every event. Vector loads of what was just stored field by field would stall them.
file(
  GLOB
  per_event
  CONFIGURE_DEPENDS
  model/*.c
  replay/*.c
  analysis/*.c
  sharing/*.c)
list(FILTER per_event EXCLUDE REGEX "/replay[.]c$")
set_property(SOURCE ${per_event} PROPERTY COMPILE_OPTIONS $<$<CONFIG:RelWithDebInfo>:-O3>
                                          -fno-tree-slp-vectorize)

add_library(lockstep-core STATIC ${sources})
target_compile_definitions(lockstep-core PUBLIC LOCKSTEP_VERSION="${PROJECT_VERSION}"
                                                RUNTIME_FROM_BIN="../${RUNTIME_DIRECTORY}")
target_include_directories(lockstep-core SYSTEM PRIVATE ${DEMANGLE_INCLUDE_DIR})
target_link_libraries(
  lockstep-core
  PUBLIC PkgConfig::ELFUTILS
         PkgConfig::ZSTD
         PkgConfig::JANSSON
         PkgConfig::ZLIB
         PkgConfig::EXPAT
         ${IBERTY_LIBRARY}
         m
         pthread
         ${CMAKE_DL_LIBS}
         resolv)

# These three are loaded when they are needed, so that no run pays for them.
if(CAPSTONE_FOUND)
  target_include_directories(lockstep-core SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIRS})
  get_dlopen_prefix(${CAPSTONE_LIBDIR} prefix)
  target_compile_definitions(lockstep-core PRIVATE CAPSTONE_PREFIX="${prefix}")
endif()
if(HWLOC_FOUND)
  target_include_directories(lockstep-core SYSTEM PRIVATE ${HWLOC_INCLUDE_DIRS})
  get_dlopen_prefix(${HWLOC_LIBDIR} prefix)
  target_compile_definitions(lockstep-core PRIVATE HWLOC_PREFIX="${prefix}")
endif()
if(PFM_INCLUDE_DIR AND PFM_LIBRARY)
  target_include_directories(lockstep-core SYSTEM PRIVATE ${PFM_INCLUDE_DIR})
  get_filename_component(pfm_folder ${PFM_LIBRARY} DIRECTORY)
  get_dlopen_prefix(${pfm_folder} prefix)
  set(pfm_definition PFM_LIBRARY="${prefix}libpfm.so.4")
  target_compile_definitions(lockstep-core PRIVATE ${pfm_definition})
endif()

if(OTF2_FOUND)
  target_link_libraries(lockstep-core PUBLIC PkgConfig::OTF2)
endif()
if(OTF_INCLUDE_DIR AND OTF_LIBRARY)
  target_include_directories(lockstep-core SYSTEM PRIVATE ${OTF_INCLUDE_DIR})
  target_link_libraries(lockstep-core PUBLIC ${OTF_LIBRARY})
endif()

if(PROTOBUF_FOUND AND PROTOC_C)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  add_library(lockstep-protocols STATIC)
  file(GLOB schemas CONFIGURE_DEPENDS exchange/*.proto)
  foreach(schema IN LISTS schemas)
    get_filename_component(name ${schema} NAME_WE)
    add_custom_command(
      OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h
      COMMAND ${PROTOC_C} --c_out=${generated} ${name}.proto
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/exchange
      DEPENDS ${schema}
      COMMENT "Generating the code of ${name}'s messages")
    target_sources(lockstep-protocols PRIVATE ${generated}/${name}.pb-c.c)
  endforeach()
  target_include_directories(lockstep-protocols SYSTEM PUBLIC ${generated})
  target_link_libraries(lockstep-protocols PUBLIC PkgConfig::PROTOBUF)
  target_link_libraries(lockstep-core PRIVATE lockstep-protocols)
endif()

file(GLOB commands CONFIGURE_DEPENDS main.c cli/*.c compat/*.c)
add_executable(lockstep ${commands})
target_link_libraries(lockstep PRIVATE lockstep-core)
set_property(SOURCE compat/mpe_compilers.c PROPERTY COMPILE_DEFINITIONS
                                                    RUNTIME_DIRECTORY="${RUNTIME_DIRECTORY}")
# CMake would otherwise pad the RPATH with empty entries, which search the working directory.
set_target_properties(
  lockstep
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
             INSTALL_RPATH_USE_LINK_PATH ON
             BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(lockstep lockstep-runtime lockstep-heap-runtime)

# The older tools' names, in a folder that a user may put on PATH.
set(links ${PROJECT_BINARY_DIR}/${LINKS_DIRECTORY})
file(MAKE_DIRECTORY ${links})
foreach(
  name
  analyzer
  collect
  er_print
  gprof
  mpecc
  mpefc
  psinv
  psprocess
  psrun)
  file(CREATE_LINK ../../bin/lockstep ${links}/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${links}/ DESTINATION ${LINKS_DIRECTORY})

file(GLOB libraries CONFIGURE_DEPENDS libraries/*/CMakeLists.txt)
foreach(file IN LISTS libraries)
  get_filename_component(folder ${file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
