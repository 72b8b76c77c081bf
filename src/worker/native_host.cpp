// bakeoff-worker: hosts an adapter that is a shared library.
#include "os/self.hpp"
#include "worker/serve.hpp"

int main() {
  return bakeoff::serve([](const std::string& path) {
    void* entry = bakeoff::find_symbol(bakeoff::load_library(path), "bakeoff_adapter");
    return reinterpret_cast<decltype(&bakeoff_adapter)>(entry)(BAKEOFF_ADAPTER_VERSION);
  });
}
