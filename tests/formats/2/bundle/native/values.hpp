// Moves tensors, strings, sequences and maps between the adapter interface and ONNX Runtime.
#pragma once

#include <memory>
#include <sstream>

#include "bakeoff/adapter.hpp"
#include "binding.hpp"

namespace ort {

using bakeoff::adapter::View;

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

/// The API, with exceptions in place of statuses.
struct Calls : Api {
  using Api::Api;

  void check(OrtStatus* result) const {
    if (result == nullptr) return;
    const Owned<OrtStatus> status(result, release_status);
    if (error_code(result) == not_implemented) throw bakeoff::adapter::Unsupported(error_message(result));
    throw std::runtime_error(error_message(result));
  }

  /// For the functions whose last argument takes their result.
  template <typename Result, typename Function, typename... Arguments>
  Result get(Function function, Arguments... arguments) const {
    Result result{};
    check(function(arguments..., &result));
    return result;
  }

  template <typename Object, typename Create, typename... Arguments>
  Owned<Object> make(void (*release)(Object*), Create create, Arguments... arguments) const {
    return {get<Object*>(create, arguments...), release};
  }
};

/// An output. A plain tensor's view points into the runtime's memory, and any other's into `bytes`.
struct Fetched {
  View view;
  std::vector<char> bytes;
};

class Values {
 public:
  explicit Values(const Calls& api)
      : api_(api),
        allocator_(api.get<OrtAllocator*>(api.allocator)),
        memory_(api.make(api.release_memory, api.cpu_memory, arena_allocator, default_memory)) {}

  /// Numbers are not copied.
  Owned<OrtValue> wrap(const View& view) const {
    if (!view.structure.empty()) return wrap_sequence(view);
    if (view.dtype != BAKEOFF_STRING) {
      return api_.make(api_.release_value, api_.wrap_tensor, memory_.get(), view.data, view.bytes(),
                       view.shape.data(), view.shape.size(), view.dtype);
    }
    auto value = api_.make(api_.release_value, api_.create_tensor, allocator_, view.shape.data(),
                           view.shape.size(), view.dtype);
    std::vector<const char*> strings;
    for (const char* text = static_cast<const char*>(view.data); strings.size() < view.elements();
         text += std::strlen(text) + 1)
      strings.push_back(text);
    api_.check(api_.fill_strings(value.get(), strings.data(), strings.size()));
    return value;
  }

  Fetched fetch(OrtValue* value) const {
    switch (api_.get<int>(api_.value_kind, value)) {
      case tensor_value: return fetch_tensor(value);
      case sequence_value: return fetch_sequence(value);
      case map_value: return fetch_map(value);
      default: throw bakeoff::adapter::Unsupported("an output is neither a tensor, a sequence nor a map");
    }
  }

 private:
  Owned<OrtValue> part(OrtValue* value, size_t index) const {
    return api_.make(api_.release_value, api_.part, value, static_cast<int>(index), allocator_);
  }

  static void append(Fetched& whole, const View& view) {
    const auto* data = static_cast<const char*>(view.data);
    whole.bytes.insert(whole.bytes.end(), data, data + view.bytes());
    whole.view.dtype = view.dtype;
    whole.view.data = whole.bytes.data();
  }

  Owned<OrtValue> wrap_sequence(const View& view) const {
    std::vector<Owned<OrtValue>> parts;
    std::vector<const OrtValue*> pointers;
    View next{"", view.dtype, {}, view.data};
    std::istringstream shapes(view.structure.substr(1, view.structure.size() - 2));
    for (std::string shape; std::getline(shapes, shape, ',');) {
      next.shape.clear();
      std::istringstream sizes(shape == "scalar" ? "" : shape);
      for (std::string size; std::getline(sizes, size, 'x');) next.shape.push_back(std::stoll(size));
      pointers.push_back(parts.emplace_back(wrap(next)).get());
      next.data = static_cast<char*>(next.data) + next.bytes();
    }
    return api_.make(api_.release_value, api_.create_value, pointers.data(), pointers.size(), sequence_value);
  }

  Fetched fetch_tensor(OrtValue* value) const {
    Fetched result;
    View& view = result.view;
    const auto info = api_.make(api_.release_info, api_.tensor_info, value);
    view.dtype = api_.get<int>(api_.element_type, info.get());
    view.shape.resize(api_.get<size_t>(api_.rank, info.get()));
    api_.check(api_.dimensions(info.get(), view.shape.data(), view.shape.size()));
    if (view.dtype != BAKEOFF_STRING) {
      view.data = api_.get<void*>(api_.tensor_data, value);
      return result;
    }
    if (view.elements() == 0) return result;
    std::string text(api_.get<size_t>(api_.string_bytes, value), '\0');
    std::vector<size_t> starts(view.elements() + 1, text.size());
    api_.check(api_.string_content(value, text.data(), text.size(), starts.data(), view.elements()));
    for (size_t index = 0; index < view.elements(); ++index) {
      std::string element = text.substr(starts[index], starts[index + 1] - starts[index]);
      append(result, {"", BAKEOFF_STRING, {}, element.data()});
    }
    return result;
  }

  Fetched fetch_map(OrtValue* value) const {
    const auto key_value = part(value, 0);
    const Fetched keys = fetch_tensor(key_value.get());
    Fetched result{{.shape = keys.view.shape}, {}};
    append(result, fetch_tensor(part(value, 1).get()).view);
    std::string names;
    const auto* text = static_cast<const char*>(keys.view.data);
    for (size_t index = 0; index < keys.view.elements(); ++index) {
      if (index > 0) names += ',';
      names += keys.view.dtype == BAKEOFF_STRING
                   ? text
                   : std::to_string(static_cast<const int64_t*>(keys.view.data)[index]);
      if (keys.view.dtype == BAKEOFF_STRING) text += std::strlen(text) + 1;
    }
    result.view.structure = '{' + names + '}';
    return result;
  }

  Fetched fetch_sequence(OrtValue* value) const {
    const auto count = api_.get<size_t>(api_.part_count, value);
    Fetched result;
    std::string layouts;
    std::string keys;  // Of every map so far; empty once they differ.
    int64_t elements = 0;
    for (size_t index = 0; index < count; ++index) {
      const auto element_value = part(value, index);
      const Fetched element = fetch(element_value.get());
      append(result, element.view);
      elements += static_cast<int64_t>(element.view.elements());
      keys = index == 0 || keys == element.view.structure ? element.view.structure : "";
      if (index > 0) layouts += ',';
      layouts += element.view.structure.empty() ? format_shape(element.view.shape) : element.view.structure;
    }
    const auto rows = static_cast<int64_t>(count);
    result.view.shape =
        rows == 0 || keys.empty() ? std::vector{elements} : std::vector{rows, elements / rows};
    result.view.structure = '[' + layouts + ']';
    return result;
  }

  static std::string format_shape(const std::vector<int64_t>& shape) {
    std::string text;
    for (const int64_t size : shape) text += (text.empty() ? "" : "x") + std::to_string(size);
    return text.empty() ? "scalar" : text;
  }

  const Calls& api_;
  OrtAllocator* allocator_;
  Owned<OrtMemoryInfo> memory_;
};

}  // namespace ort
