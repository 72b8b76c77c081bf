// These functions tell a process about itself, and load its libraries.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace bakeoff {

/// Returns the CPU time of all threads so far.
double process_cpu_s();
/// Returns how long its present threads have so far waited for a CPU while they could run; 0 if unknown.
double process_waited_s();

/// The most memory that was ever resident; 0 if unknown.
std::uint64_t process_peak_bytes();

/// Sleeps by the steady clock, without the slack of 50 µs that the system would allow itself.
void sleep_until_ns(std::int64_t time_ns);

/// The CPUs that this process may run on.
std::vector<int> allowed_cpus();
/// The CPU that the calling thread is on; -1 if unknown.
int current_cpu();
/// Puts the calling thread on that CPU, if it may run there. Any other thread that was there takes the CPU
/// that it left, so that the two do not share one. The scheduler is free to move them again.
void move_to(int cpu);

/// Loads a shared library for the rest of the process's life: runtimes do not survive being unloaded.
void* load_library(const std::string& path);
/// Returns the files of the libraries that one needs, directly or not, by the names that it knows them by.
/// Those of the C and C++ runtimes are left out.
std::map<std::string, std::string> libraries_needed_by(const std::string& path);
void* find_symbol(void* library, const char* name);

/// The width of the terminal behind `descriptor`; 0 if there is none, or it cannot take escape codes.
std::size_t terminal_columns(int descriptor);

}  // namespace bakeoff
