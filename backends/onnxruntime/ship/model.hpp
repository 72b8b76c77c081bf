// The model on ONNX Runtime. Call it with its inputs in order.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <memory>

#include "settings.hpp"

class Model {
 public:
  explicit Model(const std::string& file) {
    const std::map<std::string, GraphOptimizationLevel> levels{{"none", ORT_DISABLE_ALL},
                                                               {"basic", ORT_ENABLE_BASIC},
                                                               {"extended", ORT_ENABLE_EXTENDED},
                                                               {"all", ORT_ENABLE_ALL}};
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(levels.at(settings::options.at("optimize")));
    options.SetIntraOpNumThreads(
        std::max(1, settings::threads - settings::concurrency + 1));  // Each caller's thread works too.
    for (const auto& [key, value] : settings::options) {
      if (key.rfind("session.", 0) == 0 && !value.empty()) options.AddConfigEntry(key.c_str(), value.c_str());
    }
    session_ = std::make_shared<Ort::Session>(*env_, file.c_str(), options);
    const Ort::AllocatorWithDefaultOptions allocator;
    // A converter may have dropped an input that the model does not use.
    for (size_t own = 0; own < session_->GetInputCount(); ++own) {
      const auto name = session_->GetInputNameAllocated(own, allocator);
      const auto port = std::find_if(settings::inputs.begin(), settings::inputs.end(),
                                     [&](const auto& each) { return each.name == name.get(); });
      places_.push_back(static_cast<size_t>(port - settings::inputs.begin()));
      input_names_.push_back(settings::inputs.at(places_.back()).name.c_str());
      types_.push_back(session_->GetInputTypeInfo(own).GetTensorTypeAndShapeInfo().GetElementType());
    }
    for (const auto& port : settings::outputs)
      outputs_.push_back(
          port.name.empty() ? session_->GetOutputNameAllocated(outputs_.size(), allocator).get() : port.name);
  }

  // For calls from another thread. They share the session.
  Model another() const { return *this; }

  Buffers operator()(Buffers& inputs) {
    require_fixed_inputs(inputs);
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    std::vector<Ort::Value> values;
    for (const size_t place : places_) {
      const auto& shape = settings::inputs[place].shape;
      values.push_back(Ort::Value::CreateTensor(memory, inputs[place].data(), inputs[place].size(),
                                                shape.data(), shape.size(), types_[values.size()]));
    }
    std::vector<const char*> names;
    names.reserve(outputs_.size());
    for (const auto& name : outputs_) names.push_back(name.c_str());
    Buffers outputs;
    for (const auto& value : session_->Run(Ort::RunOptions{nullptr}, input_names_.data(), values.data(),
                                           values.size(), names.data(), names.size())) {
      const auto* data = static_cast<const char*>(value.GetTensorRawData());
      outputs.emplace_back(data, data + value.GetTensorSizeInBytes());
    }
    return outputs;
  }

 private:
  std::shared_ptr<Ort::Env> env_ = std::make_shared<Ort::Env>(ORT_LOGGING_LEVEL_ERROR);
  std::shared_ptr<Ort::Session> session_;
  std::vector<size_t> places_;
  std::vector<const char*> input_names_;
  std::vector<ONNXTensorElementDataType> types_;
  std::vector<std::string> outputs_;
};
