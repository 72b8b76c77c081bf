// A LoadedModel is a model behind an adapter's C table.
#pragma once

#include <cstdlib>
#include <memory>

#include "bakeoff/adapter.h"
#include "base/core/photos.hpp"
#include "inputs/image/pipeline.hpp"
#include "inputs/shipped/photo_answers.hpp"
#include "worker/protocol/protocol.hpp"

namespace bakeoff {

/// An adapter returned a status other than BAKEOFF_OK.
struct AdapterFault {
  int status = BAKEOFF_FAILED;
  std::string message;
};

/// These are the seconds that one call spent in each of its stages.
using Laps = std::vector<double>;
inline constexpr std::size_t inference_lap = 3;

class LoadedModel {
 public:
  /// `pipeline` is null unless the request asks for one. With `shared`, nothing is loaded anew.
  LoadedModel(const BakeoffAdapter& adapter, void* runtime, const LoadRequest& request,
              std::unique_ptr<Pipeline> pipeline, const LoadedModel* shared = nullptr);
  LoadedModel(const LoadedModel&) = delete;
  LoadedModel& operator=(const LoadedModel&) = delete;
  ~LoadedModel() { adapter_.unload(model_); }

  StringMap describe();
  /// Gives the runtime a copy, which it is free to overwrite.
  void set_inputs(const Tensors& inputs, TensorPlace placement = TensorPlace::pageable);
  /// The same with one call's worth of each of `joined`, from its offset in bytes on. Moves the offsets past
  /// it.
  void take_inputs(const Tensors& joined, std::vector<std::size_t>& offsets,
                   TensorPlace placement = TensorPlace::pageable);
  void run() { pipeline_ ? run_from_files() : run_and_wait(); }
  /// Has a language model forget its tokens.
  void reset();
  bool spoils_inputs() const { return spoils_inputs_; }
  /// Returns whether there was anything to restore.
  bool restore_inputs() {
    if (spoils_inputs_) copy_originals();
    return spoils_inputs_;
  }
  void use_head(HeadRequest request, Decoder decoder);
  /// Returns each sample's boxes from the last call, and none without a head.
  std::vector<Boxes> boxes();

  /// The names are in the order of a call. Without a pipeline there are none.
  std::vector<std::string> stage_names() const;
  /// Returns those of each call since the inputs were set. Without a pipeline there are none.
  const std::vector<Laps>& laps() const { return laps_; }
  Tensors outputs();
  /// Adds one output's values to a tensor of one dimension.
  void append_output(std::size_t index, Tensor& joined);

 private:
  using Buffer = std::unique_ptr<void, decltype(&std::free)>;

  static Buffer allocate(std::size_t bytes);
  std::span<const BakeoffTensor> output_views();
  InputSpec as_sent(std::size_t input) const;
  std::vector<OutputView> head_inputs();
  std::vector<Boxes> find_boxes(std::span<const OutputView> outputs, const Suppression& suppression) const;
  void resize_input(std::size_t input, const Shape& shape);
  void copy_originals();
  void run_from_files();
  void run_and_wait() {
    require(adapter_.run(model_));
    if (wait_ != nullptr) require(wait_(model_));
  }
  void require(int status) const {
    if (status != BAKEOFF_OK) throw AdapterFault{status, adapter_.last_error()};
  }

  const BakeoffAdapter& adapter_;
  decltype(BakeoffAdapter::wait) wait_ = adapter_.wait;
  TensorPlace placement_ = TensorPlace::pageable;
  std::vector<InputSpec> specs_;
  std::vector<Buffer> buffers_;
  std::vector<Buffer> replaced_;  ///< The adapter may use these until it has been given the new ones.
  /// The buffers are restored from these, if a call spoils them.
  std::vector<std::vector<std::byte>> originals_;
  std::vector<std::string> structures_;
  std::vector<BakeoffTensor> inputs_;
  std::unique_ptr<Pipeline> pipeline_;
  std::size_t photo_input_ = SIZE_MAX, photo_bytes_ = 0;
  std::vector<std::string> files_;
  std::vector<Laps> laps_;
  std::optional<PhotoAnswers> answers_;
  std::optional<HeadRequest> head_;
  Decoder decoder_;
  void* model_ = nullptr;
  bool spoils_inputs_ = false;
};

}  // namespace bakeoff
