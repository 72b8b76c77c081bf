// Stream takes the frames of one stream in order, and holds the model's state between them.
#pragma once

#include "model.hpp"

// It is for one thread at a time. Streams may share a Model, and then take turns.
class Stream {
 public:
  explicit Stream(Model model) : model_(std::move(model)) { reset(); }

  // Begins a new stream.
  void reset() {
    for (const auto& [place, held] : settings::held_inputs) {
      std::vector<char>& input = inputs_[place];
      for (input.clear(); input.size() < settings::inputs[place].bytes();)
        input.insert(input.end(), held.bytes.begin(), held.bytes.end());
    }
  }

  // Takes the inputs that it does not hold, in order, and returns all outputs.
  Buffers operator()(const Buffers& frame) {
    if (const size_t count = inputs_.size() - settings::held_inputs.size(); frame.size() != count)
      throw std::invalid_argument("a frame is " + std::to_string(count) + " buffer(s), and it was given " +
                                  std::to_string(frame.size()));
    for (size_t place = 0, next = 0; place < inputs_.size(); ++place) {
      if (!settings::held_inputs.contains(place)) inputs_[place] = frame[next++];
    }
    Buffers outputs = model_(inputs_);
    for (const auto& [place, held] : settings::held_inputs) {
      if (held.output) inputs_[place] = outputs.at(*held.output);
    }
    return outputs;
  }

 private:
  Model model_;
  Buffers inputs_ = Buffers(settings::inputs.size());
};
