# Cross-compiles with Debian's toolchain for BAKEOFF_TRIPLET, against the libraries that scripts/board.py unpacks.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES BAKEOFF_TRIPLET)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${BAKEOFF_TRIPLET}")
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_CXX_COMPILER ${BAKEOFF_TRIPLET}-g++)

cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../build/sysroots/${BAKEOFF_TRIPLET}")
set(libraries "${root}/usr/lib/${BAKEOFF_TRIPLET}")
set(CMAKE_FIND_ROOT_PATH "${root}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_DISABLE_FIND_PACKAGE_Python ON)
set(CMAKE_CXX_FLAGS_INIT "-Wno-psabi -D_FILE_OFFSET_BITS=64 -isystem \"${root}/usr/include/${BAKEOFF_TRIPLET}\"")

# The libraries travel with the programs. Unlike a RUNPATH, an RPATH also holds for what they need in turn.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--disable-new-dtags \"-Wl,-rpath-link,${libraries}\"")
set(CMAKE_INSTALL_RPATH "$ORIGIN/../libs")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR} -L /usr/${BAKEOFF_TRIPLET} -E "LD_LIBRARY_PATH=${libraries}")
