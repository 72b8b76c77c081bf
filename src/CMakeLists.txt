# Each folder is a library. It may use those that it lists, and whatever they use. All of them come before it.
function(bakeoff_folder path)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" "" "USES;EXTERNAL")
  cmake_path(GET path FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main|c_interface)\\.cpp$")
  list(TRANSFORM folder_USES PREPEND bakeoff_)
  add_library(bakeoff_${name} STATIC ${sources})
  # Highway includes this file again for each instruction set.
  set_source_files_properties(${path}/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # These spend their time waiting for other processes, and -O1 compiles them a third sooner.
  if(path MATCHES "^(pipeline|commands|programs/cli)")
    target_compile_options(bakeoff_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  target_link_libraries(bakeoff_${name} PUBLIC ${folder_USES} PRIVATE ${folder_EXTERNAL})
endfunction()

# Errors, tensors, text, units, scenarios, and the one reader of JSON into structs.
bakeoff_folder(base/core EXTERNAL xxhash utf8proc)
# Processes, their memory, signals, files, and the facts of the machine and its GPUs.
bakeoff_folder(base/os USES core EXTERNAL ${CMAKE_DL_LIBS} Threads::Threads)
# Ratios, intervals and ranks, and the referee.
bakeoff_folder(base/stats USES core EXTERNAL boost_math)

# Describes an ONNX file without its weights, and traces what its inputs are used for.
bakeoff_folder(inputs/model USES os EXTERNAL protozero)
# Decodes photos, and resizes, crops and normalises them in one pass; detectors' heads and suppression; class maps;
# drawing.
bakeoff_folder(inputs/image USES os EXTERNAL hwy::hwy JPEG::JPEG PNG::PNG webpdemux webp)
# A bundle's task.json, a photo model's answers, and the C interface. With inputs/image, it is the library that
# bundles carry.
bakeoff_folder(inputs/shipped USES image)
# Reads arrays, tables, text, sound, labels and a model's configs.
bakeoff_folder(inputs/formats USES model image EXTERNAL libzip libcsv sndfile soxr ZLIB::ZLIB)
# Matches those with a model's inputs, cuts sound into frames, links states, generates the rest, and makes workloads.
bakeoff_folder(inputs/workload USES formats)

# The messages between the driver and a worker.
bakeoff_folder(worker/protocol USES shipped)
# The worker's request loop, its timing loops, and a lane for each caller.
bakeoff_folder(worker/timing USES protocol)

# Agreement of numbers, the tasks' figures, a row's loss, and where two traces part.
bakeoff_folder(results/check USES stats)
# The record's types.
bakeoff_folder(results/record USES check)
# All that follows from raw samples: figures, ranks, the decision, the gate and the exit status.
bakeoff_folder(results/decide USES record)
# The record's JSON, its keys and its migrations.
bakeoff_folder(results/store USES decide)
# A record's summary in tables and sentences; the first screen, the terminal, Markdown, CSV, a study's table and the
# trace.
bakeoff_folder(results/report USES decide)
# The page, its terms, and its plots, which are also SVG files.
bakeoff_folder(results/html USES report)
# Pairs the rows of separate runs, and gates them.
bakeoff_folder(results/compare USES report)

# What a task and a metric are, and how a figure is held to a limit.
bakeoff_folder(tasks/task USES check workload shipped)
# Each of the next six recognises its outputs, compares them with the reference's and scores them on labels.
bakeoff_folder(tasks/other USES task)
bakeoff_folder(tasks/classifier USES other)
bakeoff_folder(tasks/detector USES task)
bakeoff_folder(tasks/segmenter USES task)
bakeoff_folder(tasks/embedding USES other)
bakeoff_folder(tasks/ranker USES task)
# The metric of the user's script.
bakeoff_folder(tasks/own USES task)
# The queries of a language model, and the KL of its logits.
bakeoff_folder(tasks/generation USES task)
# Chooses each output's task, and weighs the tasks' findings with the labels.
bakeoff_folder(tasks/gate USES classifier detector segmenter embedding ranker own)

# The cache, the scratch folder, the clock, a board's throttling and the connection to a worker.
bakeoff_folder(pipeline/context USES protocol store)
# Finds backends, their manifests, their routes and their Python environments.
bakeoff_folder(pipeline/catalog USES context EXTERNAL tomlplusplus::tomlplusplus)
# Runs steps, caches their artifacts, and installs environments.
bakeoff_folder(pipeline/convert USES catalog)
# Opens sources and their data, and sets the calibration samples apart.
bakeoff_folder(pipeline/open USES convert task)
# Expands settings into specs, gives rivals one host, settles which shapes stay open, and makes specs into candidates.
bakeoff_folder(pipeline/plan USES open)
# Builds and loads candidates, and falls back from one route to the next.
bakeoff_folder(pipeline/launch USES plan)
# Has the reference answer, stores its answers, carries each candidate's state, and checks its answers.
bakeoff_folder(pipeline/judge USES launch gate generation EXTERNAL boost_math)
# Times candidates as the referee decides.
bakeoff_folder(pipeline/race USES judge)
# The problem with its deployments, the division of its samples between a search and its verdict, and the evaluator
# that takes its specs through all of the above.
bakeoff_folder(pipeline/evaluate USES race)

# The table of settings, and settings files.
bakeoff_folder(commands/settings USES open compare EXTERNAL tomlplusplus::tomlplusplus)
# The keys and checkpoints by which tune and suite resume.
bakeoff_folder(commands/resume USES plan settings)
# Has each candidate answer each sample.
bakeoff_folder(commands/predict USES evaluate)
# The search for passes and float layers that make a lower precision lose less, which tune and explain share.
bakeoff_folder(commands/repair USES evaluate)
# Profiles and traces.
bakeoff_folder(commands/explain USES repair)
# The problem of a race file, whose functions it probes with varied inputs. backends/callables runs them.
bakeoff_folder(commands/functions USES evaluate)
# Writes a bundle, checks its files, and races it against its stored answers.
bakeoff_folder(commands/bundle USES evaluate report)
# Packs a run for another machine; both ends of ssh; Slurm.
bakeoff_folder(commands/remote USES evaluate settings)
# The specs to try, the search among them with its tree and its time budget, races on another machine, and run --out.
bakeoff_folder(commands/tune USES bundle remote repair resume)
# Many runs in one report; dl-benchmark's XML.
bakeoff_folder(commands/suite USES remote resume EXTERNAL pugixml)

# The program that measures peak arithmetic and bandwidth.
bakeoff_folder(programs/peaks USES core EXTERNAL hwy::hwy)
# The driver's main, and a file for each command's input and output.
bakeoff_folder(programs/cli USES html predict explain functions tune suite EXTERNAL CLI11::CLI11)

target_include_directories(bakeoff_core PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(bakeoff_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(base/core/version.cpp PROPERTIES COMPILE_DEFINITIONS BAKEOFF_VERSION="${PROJECT_VERSION}")

foreach(kind css js)
  file(READ results/html/page.${kind} page_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS results/html/page.${kind})
endforeach()
configure_file(results/html/page_assets.hpp.in generated/page_assets.hpp @ONLY)
target_include_directories(bakeoff_html SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

add_executable(bakeoff programs/cli/main.cpp)
target_link_libraries(bakeoff PRIVATE bakeoff_cli CLI11::CLI11)
target_compile_options(bakeoff PRIVATE $<$<CONFIG:Release>:-O1>)
bakeoff_place_target(bakeoff "${BAKEOFF_HOME}/bin")

add_executable(bakeoff-worker programs/hosts/native_host.cpp)
target_link_libraries(bakeoff-worker PRIVATE bakeoff_timing)
bakeoff_place_target(bakeoff-worker "${BAKEOFF_HOME}/bin")

add_executable(bakeoff-peaks programs/peaks/main.cpp)
target_link_libraries(bakeoff-peaks PRIVATE bakeoff_peaks hwy::hwy Threads::Threads)
bakeoff_place_target(bakeoff-peaks "${BAKEOFF_HOME}/bin")
# An unoptimised probe would measure its own loop, whatever the build type.
target_compile_options(bakeoff_peaks PRIVATE -O2)

# Bundles of photo models carry this library, built and as source. It finds its own libraries beside it there.
add_library(bakeoff_photos MODULE inputs/shipped/c_interface.cpp)
target_link_libraries(bakeoff_photos PRIVATE bakeoff_shipped)
target_link_options(bakeoff_photos PRIVATE LINKER:--as-needed,--disable-new-dtags,--exclude-libs=ALL,--strip-all)
set_target_properties(bakeoff_photos PROPERTIES INSTALL_RPATH "$ORIGIN;${CMAKE_INSTALL_RPATH}" BUILD_WITH_INSTALL_RPATH ON)
bakeoff_place_target(bakeoff_photos "${BAKEOFF_HOME}/bin")
file(GLOB carried CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" base/*/* inputs/image/* inputs/shipped/*)
list(FILTER carried INCLUDE REGEX
  "^inputs/|/(descriptor|error|files|json|json_reader|lists|quantisation|stopwatch|tensor|text|threads|units)\\.")
list(FILTER carried EXCLUDE REGEX "/(drawing|made_up|preview)\\.")
foreach(file IN LISTS carried)
  cmake_path(GET file PARENT_PATH folder)
  bakeoff_place("${CMAKE_CURRENT_SOURCE_DIR}/${file}" "${BAKEOFF_HOME}/ship/photos/${folder}")
endforeach()

if(TARGET Python::Module)
  add_library(bakeoff_python_host MODULE programs/hosts/python_host.cpp)
  target_link_libraries(bakeoff_python_host PRIVATE bakeoff_timing Python::Module)
  target_compile_definitions(bakeoff_python_host PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
  set_target_properties(bakeoff_python_host PROPERTIES PREFIX "" OUTPUT_NAME _host SUFFIX .abi3.so)
  bakeoff_place_target(bakeoff_python_host "${BAKEOFF_HOME}")
else()
  message(STATUS "No headers of Python 3.11 or later: adapters written in Python are left out")
endif()
