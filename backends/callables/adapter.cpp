// A compiled file of C++ functions is an adapter itself, by include/bakeoff/race.hpp. This one loads it.
#include <dlfcn.h>

#include <string>

#include "bakeoff/adapter.h"

namespace {

std::string& load_error() {
  static std::string message;
  return message;
}

BakeoffAdapter& table();

/// From here on the worker calls the file's own functions, with nothing between.
int load(const BakeoffLoad* request, void** model) {
  void* library = dlopen(request->artifact, RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "bakeoff_adapter");
  if (entry == nullptr) {
    load_error() = dlerror();
    return BAKEOFF_FAILED;
  }
  table() = *reinterpret_cast<decltype(&bakeoff_adapter)>(entry)(BAKEOFF_ADAPTER_VERSION);
  return table().load(request, model);
}

BakeoffAdapter& table() {
  static BakeoffAdapter functions{BAKEOFF_ADAPTER_VERSION, [] { return load_error().c_str(); }, load};
  return functions;
}

}  // namespace

extern "C" const BakeoffAdapter* bakeoff_adapter(uint32_t /*worker_version*/) { return &table(); }
