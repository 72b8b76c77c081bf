// What a process can learn about itself, and the libraries that it loads.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bakeoff {

/// CPU time of all threads so far.
double process_cpu_s();
/// The most memory that was ever resident; 0 if unknown.
std::uint64_t process_peak_bytes();

/// The CPUs that this process may run on.
std::vector<int> allowed_cpus();
/// Confines the calling thread, and the threads that it starts from now on.
void confine_to(const std::vector<int>& cpus);

/// Loads a shared library for the rest of the process's life: runtimes do not survive being unloaded.
void* load_library(const std::string& path);
void* find_symbol(void* library, const char* name);

/// The width of the terminal behind `descriptor`; 0 if there is none, or it cannot take escape codes.
std::size_t terminal_columns(int descriptor);

}  // namespace bakeoff
