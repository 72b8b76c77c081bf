// The model on OpenVINO. Call it with its inputs in order.
#pragma once

#include <algorithm>
#include <cctype>
#include <openvino/openvino.hpp>

#include "settings.hpp"

class Model {
 public:
  explicit Model(const std::string& file) {
    ov::Core core;
    const auto model = core.read_model(file);
    std::map<std::string, ov::PartialShape> shapes;
    for (size_t place = 0; place < settings::inputs.size(); ++place) {
      const auto& input = settings::inputs[place];
      // A converter may have dropped an input that the model does not use.
      for (const auto& port : model->inputs()) {
        if (port.get_names().count(input.name) == 0) continue;
        places_.push_back(place);
        shapes[input.name] = ov::PartialShape(input.shape);
      }
    }
    if (model->is_dynamic()) model->reshape(shapes);
    ov::AnyMap properties{{"PERFORMANCE_HINT", settings::concurrency == 1 ? "LATENCY" : "THROUGHPUT"},
                          {"NUM_STREAMS", std::to_string(std::min(settings::concurrency, settings::threads))},
                          {"INFERENCE_NUM_THREADS", settings::threads},
                          // Left alone, OpenVINO computes in bf16 or fp16 on CPUs that have them.
                          {"INFERENCE_PRECISION_HINT", settings::precision == "fp16"   ? "f16"
                                                       : settings::precision == "bf16" ? "bf16"
                                                                                       : "f32"}};
    for (const auto& [key, value] : settings::options) {
      if (std::isupper(key[0]) != 0 && !value.empty()) properties[key] = value;
    }
    compiled_ = core.compile_model(model, "CPU", properties);
    request_ = compiled_.create_infer_request();
  }

  // For calls from another thread, which get a stream of their own.
  Model another() const {
    Model other = *this;
    other.request_ = other.compiled_.create_infer_request();
    return other;
  }

  Buffers operator()(Buffers& inputs) {
    require_fixed_inputs(inputs);
    for (const size_t place : places_) {
      const auto port = compiled_.input(settings::inputs[place].name);
      request_.set_tensor(port, ov::Tensor(port.get_element_type(), port.get_shape(), inputs[place].data()));
    }
    request_.infer();
    Buffers outputs;
    for (const auto& port : settings::outputs) {
      const ov::Tensor tensor =
          port.name.empty() ? request_.get_output_tensor(outputs.size()) : request_.get_tensor(port.name);
      const auto* data = static_cast<const char*>(tensor.data());
      outputs.emplace_back(data, data + tensor.get_byte_size());
    }
    return outputs;
  }

 private:
  ov::CompiledModel compiled_;
  ov::InferRequest request_;
  std::vector<size_t> places_;
};
