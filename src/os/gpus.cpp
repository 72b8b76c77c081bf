#include "os/gpus.hpp"

#include <dlfcn.h>

#include <map>
#include <type_traits>

#include "core/text.hpp"
#include "os/nvml.hpp"

namespace bakeoff {
namespace {

/// A function that the driver is too old or too new to have reads as a failure.
template <typename Function, typename... Arguments>
bool succeeds(Function* function, Arguments... arguments) {
  return function != nullptr && function(arguments...) == nvml::success;
}

template <typename Value, typename Function, typename... Arguments>
std::optional<Value> reading(Function* function, Arguments... arguments) {
  Value value{};
  return succeeds(function, arguments..., &value) ? std::optional(value) : std::nullopt;
}

template <typename Function, typename... Arguments>
std::string text_reading(Function* function, Arguments... arguments) {
  std::array<char, 128> text{};
  return succeeds(function, arguments..., text.data(), 127U) ? text.data() : "unknown";
}

struct Nvml {
  Nvml() {
    const unsigned found = succeeds(init) ? reading<unsigned>(count).value_or(0) : 0;
    for (unsigned index = 0; index < found; ++index) {
      if (const auto handle = reading<nvml::Device>(device, index))
        devices[text_reading(uuid, *handle)] = *handle;
    }
  }

  static const Nvml& get() {
    static const Nvml loaded;
    return loaded;
  }

  void* library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
#define BAKEOFF_MEMBER(official, name, ...)                                                 \
  std::add_pointer_t<__VA_ARGS__> name = reinterpret_cast<std::add_pointer_t<__VA_ARGS__>>( \
      library == nullptr ? nullptr : ::dlsym(library, #official));
  BAKEOFF_NVML_FUNCTIONS(BAKEOFF_MEMBER)
#undef BAKEOFF_MEMBER
  std::map<std::string, nvml::Device> devices;  ///< By UUID.
};

}  // namespace

std::optional<Gpu> read_gpu_clock(const std::string& uuid) {
  const Nvml& api = Nvml::get();
  if (!api.devices.contains(uuid)) return std::nullopt;
  Gpu gpu{.uuid = uuid,
          .clock_mhz = reading<unsigned>(api.clock, api.devices.at(uuid), nvml::multiprocessor_clock)};
  const auto reasons = reading<unsigned long long>(api.throttle_reasons, api.devices.at(uuid)).value_or(0);
  for (const auto& [bit, name] : nvml::throttles) {
    if ((reasons & bit) != 0) add_once(gpu.throttles, name);
  }
  return gpu;
}

std::vector<Gpu> read_gpus() {
  const Nvml& api = Nvml::get();
  std::vector<Gpu> gpus;
  for (const auto& [uuid, device] : api.devices) {
    Gpu& gpu = gpus.emplace_back(read_gpu_clock(uuid).value());
    gpu.name = text_reading(api.name, device);
    gpu.driver = text_reading(api.driver);
    gpu.max_clock_mhz = reading<unsigned>(api.max_clock, device, nvml::multiprocessor_clock);
    gpu.temperature_c = reading<unsigned>(api.temperature, device, nvml::gpu_sensor);
    if (const auto memory = reading<nvml::Memory>(api.memory, device)) {
      gpu.memory_bytes = memory->total;
      gpu.free_bytes = memory->free;
    }
    // Given no room for their list, it says how many there are.
    unsigned processes = 0;
    const int status = api.processes == nullptr ? -1 : api.processes(device, &processes, nullptr);
    if (status == nvml::success || status == nvml::insufficient_size) gpu.processes = processes;
  }
  return gpus;
}

}  // namespace bakeoff
