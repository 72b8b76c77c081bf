// The C++17 face of adapter.h: write a class, and end the file with BAKEOFF_EXPORT_ADAPTER(Class).
//
//   class Mine {
//    public:
//     explicit Mine(const bakeoff::adapter::Load& load);
//     bakeoff::adapter::Settings describe();
//     void set_inputs(const bakeoff::adapter::Views& inputs);
//     void run();
//     bakeoff::adapter::Views outputs();
//     Mine(bakeoff::adapter::Share, const Mine& first);  // optional, as are the next three
//     void wait();
//     void place(int32_t placement);
//     void reset();
//   };
//
// adapter.h states each method's contract. Report a fault by throwing.
#pragma once

#include <dlfcn.h>

#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "bakeoff/adapter.h"

namespace bakeoff::adapter {

/// The runtime cannot do what was asked.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// This machine lacks the runtime or the device.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A tensor whose data belongs to someone else.
struct View {
  std::string name;
  int32_t dtype = BAKEOFF_FLOAT32;
  std::vector<int64_t> shape;
  void* data = nullptr;
  std::string structure;

  size_t elements() const {
    size_t count = 1;
    for (const int64_t dimension : shape) count *= static_cast<size_t>(dimension);
    return count;
  }

  size_t bytes() const {
    switch (dtype) {
      case BAKEOFF_STRING: {
        size_t total = 0;
        for (size_t left = elements(); left > 0; --left)
          total += std::strlen(static_cast<const char*>(data) + total) + 1;
        return total;
      }
      case BAKEOFF_UINT8:
      case BAKEOFF_INT8:
      case BAKEOFF_BOOL: return elements();
      case BAKEOFF_UINT16:
      case BAKEOFF_INT16:
      case BAKEOFF_FLOAT16:
      case BAKEOFF_BFLOAT16: return elements() * 2;
      case BAKEOFF_FLOAT32:
      case BAKEOFF_INT32:
      case BAKEOFF_UINT32: return elements() * 4;
      default: return elements() * 8;
    }
  }
};

using Views = std::vector<View>;
using Settings = std::map<std::string, std::string>;

struct Load {
  void* runtime = nullptr;
  std::string artifact;
  std::string device;
  std::string precision;
  int threads = 1;
  Settings options;
  Views inputs;
  std::vector<std::string> outputs;
  int concurrency = 1;
};

/// Marks the constructor that serves `share`.
struct Share {};

/// Looks a function up in `Load::runtime`.
template <typename Function>
void bind(void* runtime, const char* name, Function*& function) {
  function = runtime == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(runtime, name));
  if (function == nullptr) throw Unavailable(std::string("the runtime's library has no function ") + name);
}

/// Translates between element types and a runtime's own codes for them.
template <typename Code>
struct TypeTable {
  std::vector<std::pair<int32_t, Code>> pairs;

  Code to_runtime(int32_t dtype) const {
    for (const auto& pair : pairs) {
      if (pair.first == dtype) return pair.second;
    }
    throw Unsupported("the runtime has no element type for ONNX type " + std::to_string(dtype));
  }

  int32_t from_runtime(Code code) const {
    for (const auto& pair : pairs) {
      if (pair.second == code) return pair.first;
    }
    throw Unsupported("an output has the runtime's element type " + std::to_string(static_cast<int>(code)));
  }
};

/// Builds the C table for a class. No exception crosses it.
template <typename Class>
class Table {
 public:
  static const BakeoffAdapter* get() {
    static const BakeoffAdapter table{BAKEOFF_ADAPTER_VERSION,
                                      last_error,
                                      load,
                                      unload,
                                      describe,
                                      set_inputs,
                                      run,
                                      outputs,
                                      std::is_constructible_v<Class, Share, const Class&> ? share : nullptr,
                                      wait_of<Class>(0),
                                      place_of<Class>(0),
                                      reset_of<Class>(0)};
    return &table;
  }

 private:
  /// The model, and what keeps the answers of `describe` and `outputs` alive.
  struct Instance {
    explicit Instance(const Load& request) : model(request) {}
    Instance(Share tag, const Class& first) : model(tag, first) {}
    Class model;
    Settings facts;
    std::vector<BakeoffSetting> c_facts;
    Views views;
    std::vector<BakeoffTensor> c_views;
  };

  static Instance& instance(void* model) { return *static_cast<Instance*>(model); }

  static std::string& error() {
    static thread_local std::string message;
    return message;
  }

  template <typename Action>
  static int guarded(Action action) noexcept {
    try {
      action();
      return BAKEOFF_OK;
    } catch (const Unsupported& fault) {
      error() = fault.what();
      return BAKEOFF_UNSUPPORTED;
    } catch (const Unavailable& fault) {
      error() = fault.what();
      return BAKEOFF_UNAVAILABLE;
    } catch (const std::bad_alloc&) {
      error() = "out of memory";
    } catch (const std::exception& fault) {
      error() = fault.what();
    } catch (...) {
      error() = "an exception of unknown type";
    }
    return BAKEOFF_FAILED;
  }

  static Views views_of(const BakeoffTensor* tensors, size_t count) {
    Views views;
    for (const BakeoffTensor* tensor = tensors; tensor != tensors + count; ++tensor) {
      views.push_back({tensor->name,
                       tensor->dtype,
                       {tensor->shape, tensor->shape + tensor->rank},
                       tensor->data,
                       tensor->structure == nullptr ? "" : tensor->structure});
    }
    return views;
  }

  static const char* last_error() { return error().c_str(); }

  static int load(const BakeoffLoad* from, void** model) {
    return guarded([&] {
      Load request{from->runtime,
                   from->artifact,
                   from->device,
                   from->precision,
                   from->threads,
                   {},
                   views_of(from->inputs, from->input_count),
                   {from->outputs, from->outputs + from->output_count},
                   from->concurrency};
      for (size_t i = 0; i < from->option_count; ++i)
        request.options[from->options[i].key] = from->options[i].value;
      *model = new Instance(request);
    });
  }

  static int share([[maybe_unused]] void* model, [[maybe_unused]] void** other) {
    if constexpr (std::is_constructible_v<Class, Share, const Class&>)
      return guarded([&] { *other = new Instance(Share{}, instance(model).model); });
    return BAKEOFF_UNSUPPORTED;
  }

  static void unload(void* model) { delete &instance(model); }

  static int describe(void* model, const BakeoffSetting** facts, size_t* count) {
    return guarded([&] {
      Instance& self = instance(model);
      self.facts = self.model.describe();
      self.c_facts.clear();
      for (const auto& fact : self.facts) self.c_facts.push_back({fact.first.c_str(), fact.second.c_str()});
      *facts = self.c_facts.data();
      *count = self.c_facts.size();
    });
  }

  static int set_inputs(void* model, const BakeoffTensor* inputs, size_t count) {
    return guarded([&] { instance(model).model.set_inputs(views_of(inputs, count)); });
  }

  static int run(void* model) {
    return guarded([&] { instance(model).model.run(); });
  }

  // The first of each pair is chosen if the class has the method.
  template <typename Own, typename = decltype(&Own::wait)>
  static decltype(BakeoffAdapter::wait) wait_of(int /*rank*/) {
    return [](void* model) { return guarded([&] { instance(model).model.wait(); }); };
  }
  template <typename Own>
  static std::nullptr_t wait_of(long /*rank*/) {
    return nullptr;
  }

  template <typename Own, typename = decltype(&Own::place)>
  static decltype(BakeoffAdapter::place) place_of(int /*rank*/) {
    return [](void* model, int32_t placement) {
      return guarded([&] { instance(model).model.place(placement); });
    };
  }
  template <typename Own>
  static std::nullptr_t place_of(long /*rank*/) {
    return nullptr;
  }

  template <typename Own, typename = decltype(&Own::reset)>
  static decltype(BakeoffAdapter::reset) reset_of(int /*rank*/) {
    return [](void* model) { return guarded([&] { instance(model).model.reset(); }); };
  }
  template <typename Own>
  static std::nullptr_t reset_of(long /*rank*/) {
    return nullptr;
  }

  static int outputs(void* model, const BakeoffTensor** tensors, size_t* count) {
    return guarded([&] {
      Instance& self = instance(model);
      self.views = self.model.outputs();
      self.c_views.clear();
      for (const View& view : self.views) {
        self.c_views.push_back({view.name.c_str(), view.dtype, view.shape.size(), view.shape.data(),
                                view.data, view.structure.c_str()});
      }
      *tensors = self.c_views.data();
      *count = self.c_views.size();
    });
  }
};

}  // namespace bakeoff::adapter

#define BAKEOFF_EXPORT_ADAPTER(Class) \
  extern "C" const BakeoffAdapter* bakeoff_adapter(uint32_t) { return bakeoff::adapter::Table<Class>::get(); }
