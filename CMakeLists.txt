cmake_minimum_required(VERSION 3.20)

file(READ include/dinekf/dinekf.h header)
string(REGEX MATCH "DINEKF_VERSION \"([0-9.]+)\"" _ "${header}")
project(dinekf VERSION ${CMAKE_MATCH_1} LANGUAGES C
        DESCRIPTION "Cooperative localization for robot teams without GPS")
string(REGEX MATCH "DINEKF_ABI_VERSION ([0-9]+)" _ "${header}")
set(DINEKF_ABI_VERSION ${CMAKE_MATCH_1})

option(DINEKF_TOOLS "Build the dinekf command and its support library" ON)
option(DINEKF_TESTS "Build the tests and examples" OFF)
option(DINEKF_WARNINGS_AS_ERRORS "Stop at the first compiler warning" OFF)
option(DINEKF_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -fno-math-errno)
if(DINEKF_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(DINEKF_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)

include(cmake/library.cmake)
if(DINEKF_TOOLS OR DINEKF_TESTS)
  include(tools/tools.cmake)
endif()
if(DINEKF_TESTS)
  include(tests/tests.cmake)
endif()
include(src/neurio/neurio.cmake OPTIONAL)
include(cmake/install.cmake)
