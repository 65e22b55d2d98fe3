# The shipper and its unit tests. The Makefile is the front door; pg_plugin/ builds with PGXS.
cmake_minimum_required(VERSION 4.4)
project(pgsluice VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_TESTING "Build the unit tests" OFF)
option(PGSLUICE_WERROR "Treat warnings as errors" OFF)
set(PG_CONFIG pg_config CACHE STRING "Finds libpq and libpgcommon")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "pgsluice needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Put it first on PATH, and run make clean.")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Line tables are enough for profiles and backtraces, and halve the time to compile.
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g1")

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  cpp-httplib fmt hiredis libcrypto libmurmurhash libpq libprotobuf-c libssl libsystemd
  prometheus-cpp-core re2 simdjson spdlog tomlplusplus)
# By itself, or the others' folders would hide a newer one that PKG_CONFIG_PATH names.
pkg_check_modules(KAFKA REQUIRED IMPORTED_TARGET rdkafka)
pkg_check_modules(LUAJIT REQUIRED luajit)
find_library(LUAJIT_ARCHIVE libluajit-5.1.a HINTS ${LUAJIT_LIBDIR} REQUIRED)
find_library(IBERTY_ARCHIVE libiberty.a REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)
execute_process(COMMAND ${PG_CONFIG} --pkglibdir --libdir
  OUTPUT_VARIABLE pg_library_folders OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" pg_library_folders "${pg_library_folders}")
find_library(PGCOMMON_ARCHIVE libpgcommon.a HINTS ${pg_library_folders} REQUIRED)

set(generated ${CMAKE_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/pgsluice.pb-c.c ${generated}/pgsluice.pb-c.h
  COMMAND ${PROTOC_C} --c_out=${generated} -I ${CMAKE_SOURCE_DIR}/proto pgsluice.proto
  DEPENDS proto/pgsluice.proto VERBATIM)
file(READ shipper/script/prelude.lua LUA_PRELUDE)
file(READ shipper/script/integers.lua LUA_INTEGERS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  shipper/script/prelude.lua shipper/script/integers.lua)
configure_file(shipper/script/prelude.cpp.in ${generated}/prelude.cpp @ONLY)

# Each folder is compiled and linted as one unit, since most of the time goes to library headers.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    file(RELATIVE_PATH path ${CMAKE_SOURCE_DIR} ${source})
    get_filename_component(folder ${path} DIRECTORY)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS shipper/*.cpp)
list(FILTER sources EXCLUDE REGEX "/shipper/cli/main\\.cpp$")
add_library(shipper STATIC ${sources} ${generated}/pgsluice.pb-c.c ${generated}/prelude.cpp)
compile_by_folder(shipper ${sources})
target_include_directories(shipper PUBLIC shipper)
target_include_directories(shipper SYSTEM PUBLIC ${generated} ${LUAJIT_INCLUDE_DIRS})
target_compile_definitions(shipper PUBLIC PGSLUICE_VERSION="${PROJECT_VERSION}")
target_compile_options(shipper PUBLIC
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow -Wconversion>
  $<$<BOOL:${PGSLUICE_WERROR}>:-Werror>)
target_link_libraries(shipper PUBLIC PkgConfig::LIBRARIES PkgConfig::KAFKA ${LUAJIT_ARCHIVE}
  ${IBERTY_ARCHIVE} ${PGCOMMON_ARCHIVE} Threads::Threads ${CMAKE_DL_LIBS})

add_executable(pgsluice shipper/cli/main.cpp)
# The machine that runs it may have only its distribution's older C++ library.
target_link_options(pgsluice PRIVATE -static-libstdc++ LINKER:--gc-sections)
target_link_libraries(pgsluice PRIVATE shipper)
install(TARGETS pgsluice)
include(packaging/install.cmake)

if(BUILD_TESTING)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(pgsluice_unit_tests ${test_sources})
  # doctest's own code must not follow another file's use of its header.
  list(FILTER test_sources EXCLUDE REGEX "/main\\.cpp$")
  compile_by_folder(pgsluice_unit_tests ${test_sources})
  target_include_directories(pgsluice_unit_tests PRIVATE tests/unit)
  target_compile_definitions(pgsluice_unit_tests PRIVATE PROJECT_FOLDER="${CMAKE_SOURCE_DIR}")
  target_compile_options(pgsluice_unit_tests PRIVATE $<$<CONFIG:RelWithDebInfo>:-O1>)
  target_link_libraries(pgsluice_unit_tests PRIVATE shipper)

  add_executable(bare_producer tests/bench/bare_producer.cpp)
  target_link_libraries(bare_producer PRIVATE shipper)

  # `make fuzz` builds these with clang. This only tells the linter how to read them.
  file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.cpp)
  add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${fuzz_sources})
  compile_by_folder(fuzz_targets ${fuzz_sources})
  target_link_libraries(fuzz_targets PRIVATE shipper)
endif()
