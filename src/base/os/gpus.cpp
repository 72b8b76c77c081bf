#include "base/os/gpus.hpp"

#include <dlfcn.h>

#include <map>
#include <type_traits>

#include "base/core/text.hpp"
#include "base/os/nvml.hpp"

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

/// A MIG instance has its own memory and processes, and the clocks of its card. For a whole GPU both are one.
struct Handles {
  nvml::Device card = nullptr, own = nullptr;
};

struct Nvml {
  Nvml() {
    const unsigned found = succeeds(init) ? reading<unsigned>(count).value_or(0) : 0;
    for (unsigned index = 0; index < found; ++index) {
      const auto card = reading<nvml::Device>(device, index);
      if (!card) continue;
      add({*card, *card});
      for (unsigned place = reading<unsigned>(most_slices, *card).value_or(0); place-- > 0;) {
        if (const auto instance = reading<nvml::Device>(slice, *card, place)) add({*card, *instance});
      }
    }
  }

  /// CUDA gives only the digits of a UUID, so workers put "GPU-" before those of a MIG instance too.
  void add(const Handles& handles) {
    const std::string own = text_reading(uuid, handles.own);
    devices[own.starts_with("MIG-") ? "GPU-" + own.substr(4) : own] = handles;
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
  std::map<std::string, Handles> devices;  ///< By UUID.
};

}  // namespace

std::optional<Gpu> read_gpu_clock(const std::string& uuid) {
  const Nvml& api = Nvml::get();
  if (!api.devices.contains(uuid)) return std::nullopt;
  Gpu gpu{.uuid = uuid,
          .clock_mhz = reading<unsigned>(api.clock, api.devices.at(uuid).card, nvml::multiprocessor_clock)};
  const auto reasons =
      reading<unsigned long long>(api.throttle_reasons, api.devices.at(uuid).card).value_or(0);
  for (const auto& [bit, name] : nvml::throttles) {
    if ((reasons & bit) != 0) add_once(gpu.throttles, name);
  }
  return gpu;
}

std::vector<Gpu> read_gpus() {
  const Nvml& api = Nvml::get();
  std::vector<Gpu> gpus;
  for (const auto& [uuid, handles] : api.devices) {
    const auto [card, device] = handles;
    Gpu& gpu = gpus.emplace_back(read_gpu_clock(uuid).value());
    gpu.name = text_reading(api.name, device);
    gpu.driver = text_reading(api.driver);
    gpu.max_clock_mhz = reading<unsigned>(api.max_clock, card, nvml::multiprocessor_clock);
    gpu.temperature_c = reading<unsigned>(api.temperature, card, nvml::gpu_sensor);
    if (const auto mode = reading<int>(api.compute_mode, card))
      gpu.is_exclusive = *mode == nvml::exclusive_process;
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
