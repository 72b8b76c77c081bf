// An adapter whose outputs are its inputs, so that its timed call has nothing to do.
#pragma once

#include "bakeoff/adapter.hpp"

class Idle {
 public:
  explicit Idle(const bakeoff::adapter::Load& /*load*/) {}
  bakeoff::adapter::Settings describe() const { return {}; }
  void set_inputs(const bakeoff::adapter::Views& inputs) { inputs_ = inputs; }
  void run() {}
  bakeoff::adapter::Views outputs() const { return inputs_; }

 private:
  bakeoff::adapter::Views inputs_;
};
