// Model loads and calls the model through native/adapter.cpp, which is the code that bakeoff timed.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

#include "bakeoff/adapter.hpp"
#include "settings.hpp"

// It is the model as the adapter has loaded it, for the tuned shapes or for any.
class LoadedAdapter {
 public:
  LoadedAdapter(const std::string& file, bool is_open) {
    std::vector<std::vector<int64_t>> shapes(settings::inputs.size());
    std::vector<BakeoffTensor> inputs;
    for (const auto& port : settings::inputs) {
      auto& shape = shapes[inputs.size()] = port.shape;
      for (size_t axis = 0; is_open && axis < shape.size(); ++axis)
        shape[axis] = port.axes[axis].empty() ? shape[axis] : -1;
      inputs.push_back({port.name.c_str(), port.code, shape.size(), shape.data(), nullptr, nullptr});
    }
    std::vector<const char*> outputs;
    for (const auto& port : settings::outputs) {
      if (!port.name.empty()) outputs.push_back(port.name.c_str());
    }
    std::vector<BakeoffSetting> options;
    options.reserve(settings::options.size());
    for (const auto& [key, value] : settings::options) options.push_back({key.c_str(), value.c_str()});
    const BakeoffLoad load{open_runtime(),    file.c_str(),   "cpu",          settings::precision.c_str(),
                           settings::threads, options.data(), options.size(), inputs.data(),
                           inputs.size(),     outputs.data(), outputs.size(), settings::concurrency};
    require(adapter_.load(&load, &model_));
  }

  explicit LoadedAdapter(std::shared_ptr<LoadedAdapter> first) : first_(std::move(first)) {
    require(adapter_.share(first_->model_, &model_));
  }
  LoadedAdapter(const LoadedAdapter&) = delete;
  LoadedAdapter& operator=(const LoadedAdapter&) = delete;
  ~LoadedAdapter() { adapter_.unload(model_); }

  // The adapter gets aligned copies of the inputs, which it may keep and overwrite.
  std::vector<Tensor> operator()(const std::vector<bakeoff::adapter::View>& inputs) {
    std::vector<std::vector<Line>> replaced;
    std::vector<BakeoffTensor> tensors;
    for (const auto& input : inputs) {
      const settings::Port& port = settings::inputs[tensors.size()];
      std::vector<Line>& buffer = buffers_[tensors.size()];
      const size_t bytes = port.bytes(input.shape), lines = bytes / sizeof(Line) + 2;
      if (buffer.size() < lines) replaced.push_back(std::exchange(buffer, std::vector<Line>(lines)));
      if (bytes > 0) std::memcpy(buffer.data(), input.data, bytes);
      tensors.push_back(
          {port.name.c_str(), port.code, input.shape.size(), input.shape.data(), buffer.data(), nullptr});
    }
    require(adapter_.set_inputs(model_, tensors.data(), tensors.size()));
    require(adapter_.run(model_));
    if (adapter_.wait != nullptr) require(adapter_.wait(model_));
    const BakeoffTensor* views = nullptr;
    size_t count = 0;
    require(adapter_.outputs(model_, &views, &count));
    std::vector<Tensor> outputs(count);
    for (size_t place = 0; place < count; ++place) {
      const auto* data = static_cast<const char*>(views[place].data);
      outputs[place].shape.assign(views[place].shape, views[place].shape + views[place].rank);
      outputs[place].data.assign(data, data + settings::outputs.at(place).bytes(outputs[place].shape));
    }
    return outputs;
  }

 private:
  struct alignas(64) Line {
    char first;
  };

  static void* open_runtime() {
    for (const auto& [name, value] : settings::environment) setenv(name.c_str(), value.c_str(), 0);
    if (settings::runtime.empty()) return nullptr;
#ifdef RUNTIME_LIBRARY
    if (void* found = dlopen(RUNTIME_LIBRARY, RTLD_NOW)) return found;
#endif
    if (void* found = dlopen(settings::runtime.c_str(), RTLD_NOW)) return found;
    throw std::runtime_error(std::string(dlerror()) +
                             "; put it on LD_LIBRARY_PATH, or build with its path as RUNTIME_LIBRARY");
  }

  void require(int status) const {
    if (status != BAKEOFF_OK) throw std::runtime_error(adapter_.last_error());
  }

  const BakeoffAdapter& adapter_ = *bakeoff_adapter(BAKEOFF_ADAPTER_VERSION);
  std::shared_ptr<LoadedAdapter> first_;  // This one shares its weights, so it is unloaded later.
  std::vector<std::vector<Line>> buffers_{settings::inputs.size()};
  void* model_ = nullptr;
};

// Call it with its inputs in order. Threads may share it or its copies, and then take turns.
class Model {
 public:
  explicit Model(std::string file) : file_(std::move(file)) {
    if (settings::needs_vnni && lacks_vnni())
      throw std::runtime_error(
          "this model's 8-bit arithmetic can overflow on a CPU without VNNI, and none was found here; run "
          "`bakeoff tune` again on this kind of CPU");
    state_->usual = std::make_shared<LoadedAdapter>(file_, !settings::has_fixed_load);
  }

  // Returns a model whose calls run beside this one's.
  Model another() const {
    if (!settings::shares) return Model(file_);
    const std::scoped_lock turn(state_->turn);
    Model other = *this;
    other.state_ = std::make_shared<State>();
    other.state_->usual = std::make_shared<LoadedAdapter>(state_->usual);
    return other;
  }

  // Takes the tuned shapes.
  Buffers operator()(Buffers& inputs) {
    require_fixed_inputs(inputs);
    Views views;
    for (auto& input : inputs)
      views.push_back({"", 0, settings::inputs[views.size()].shape, input.data(), ""});
    Buffers outputs;
    for (Tensor& output : call(views)) outputs.push_back(std::move(output.data));
    return outputs;
  }

  // Takes any size on the axes that settings.hpp names.
  std::vector<Tensor> operator()(std::vector<Tensor>& inputs) {
    require_accepted_inputs(inputs);
    Views views;
    for (Tensor& input : inputs) views.push_back({"", 0, input.shape, input.data.data(), ""});
    return call(views);
  }

 private:
  friend class Predictor;
  using Views = bakeoff::adapter::Views;

  struct State {
    std::mutex turn;
    std::shared_ptr<LoadedAdapter> usual, for_other_sizes;
  };

  std::vector<Tensor> call(const Views& inputs) {
    const std::scoped_lock turn(state_->turn);
    if (!settings::has_fixed_load ||
        std::ranges::equal(inputs, settings::inputs, {}, &Views::value_type::shape, &settings::Port::shape))
      return (*state_->usual)(inputs);
    if (!settings::is_open) return call_in_parts(inputs);
    if (!state_->for_other_sizes) state_->for_other_sizes = std::make_shared<LoadedAdapter>(file_, true);
    return (*state_->for_other_sizes)(inputs);
  }

  // Serves another batch size by calls at the tuned one. The last sample fills the last call.
  std::vector<Tensor> call_in_parts(const Views& inputs) {
    const auto is_batched = [](const settings::Port& port) {
      return !port.axes.empty() && !port.axes[0].empty();
    };
    const auto lead =
        static_cast<size_t>(std::ranges::find_if(settings::inputs, is_batched) - settings::inputs.begin());
    const auto count = static_cast<size_t>(inputs.at(lead).shape[0]),
               batch = static_cast<size_t>(settings::inputs[lead].shape[0]);
    std::vector<Tensor> outputs(settings::outputs.size());
    for (size_t first = 0; first < count; first += batch) {
      Views part = inputs;
      Buffers rows(inputs.size());
      for (size_t place = 0; place < inputs.size(); ++place) {
        const settings::Port& port = settings::inputs[place];
        if (!is_batched(port)) continue;
        for (size_t row = first, bytes = port.bytes() / batch; row < first + batch; ++row) {
          const char* sample =
              static_cast<const char*>(inputs[place].data) + std::min(row, count - 1) * bytes;
          rows[place].insert(rows[place].end(), sample, sample + bytes);
        }
        part[place] = {"", 0, port.shape, rows[place].data(), ""};
      }
      for (auto whole = outputs.begin(); const Tensor& own : (*state_->usual)(part)) {
        whole->shape = own.shape;
        whole->shape.at(0) = static_cast<int64_t>(count);
        whole->data.insert(whole->data.end(), own.data.data(),
                           own.data.data() + own.data.size() / batch * std::min(batch, count - first));
        ++whole;
      }
    }
    return outputs;
  }

  std::string file_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};
