// Predictor takes a photo to its answer, with the preprocessing and the decoding that bakeoff timed.
#pragma once

#include "bakeoff/photos.h"
#include "model.hpp"

struct Box {
  float left = 0, top = 0, right = 0, bottom = 0;  // These are in the upright photo's pixels.
  float score = 0;
  int number = 0;  // This is its class.
  std::string name;
};

// Each task fills in its own part.
struct Answer {
  std::string task;           // It is "classifier", "detector", "segmenter", "embedding" or "ranker".
  int width = 0, height = 0;  // The upright photo has this size.
  int number = 0;             // A classifier's best class,
  std::string name;           // its name, if it has one,
  float score = 0;            // and its probability; or a ranker's score.
  std::vector<float> values;  // These are each class's probability, or the embedding.
  std::vector<Box> boxes;     // The best come first.
  std::vector<int32_t> mask;  // Each pixel has its class, or -1 if the model did not see it.
};

// Threads may share it, and then take turns. A photo that cannot be used throws std::runtime_error.
class Predictor {
 public:
  // `folder` is the bundle's.
  explicit Predictor(const std::string& folder) : Predictor(folder, Model(folder + "/" + settings::model)) {}
  // With `another()` of a model, it runs beside those that use the first.
  Predictor(const std::string& folder, Model model)
      : model_(std::move(model)),
        task_(required(bakeoff_photos_open((folder + "/task.json").c_str(), settings::threads)),
              bakeoff_photos_close) {}

  // Takes a JPEG, PNG, WebP or BMP file.
  Answer operator()(const std::string& path) {
    return (*this)(std::vector<BakeoffPhoto>{{path.c_str(), nullptr, 0, 0, 0, 0}}).front();
  }

  // Takes rows of 8-bit RGB pixels, which by default lie back to back.
  Answer operator()(const uint8_t* rgb, int width, int height, size_t stride = 0) {
    if (rgb == nullptr || width < 1 || height < 1) throw std::invalid_argument("the photo has no pixels");
    if (stride == 0) stride = 3 * static_cast<size_t>(width);
    const size_t bytes = stride * static_cast<size_t>(height - 1) + 3 * static_cast<size_t>(width);
    return (*this)(std::vector<BakeoffPhoto>{{nullptr, rgb, bytes, stride, width, height}}).front();
  }

  // The model gets the batch size that it was tuned and judged at.
  std::vector<Answer> operator()(const std::vector<BakeoffPhoto>& photos) {
    const std::scoped_lock turn(turn_);
    const settings::Port& pixels =
        *std::ranges::max_element(settings::inputs, {}, [](const auto& port) { return port.shape.size(); });
    const auto batch = static_cast<size_t>(pixels.shape.at(0));
    std::vector<Answer> answers;
    while (answers.size() < photos.size()) {
      const size_t count = std::min(batch, photos.size() - answers.size());
      std::vector<BakeoffPhoto> part(&photos[answers.size()], &photos[answers.size()] + count);
      if (pixels.axes[0].empty()) part.resize(batch, part.back());
      answer_batch(part, count, answers);
    }
    return answers;
  }

  std::string class_name(int number) const { return bakeoff_photos_class_name(task_.get(), number); }

 private:
  template <typename Result>
  static Result* required(Result* result) {
    if (result == nullptr) throw std::runtime_error(bakeoff_photos_error());
    return result;
  }

  void answer_batch(std::vector<BakeoffPhoto>& photos, size_t wanted, std::vector<Answer>& answers) {
    Model::Views inputs;
    for (const BakeoffTensor* input =
             required(bakeoff_photos_prepare(task_.get(), photos.data(), photos.size()));
         inputs.size() < settings::inputs.size(); ++input)
      inputs.push_back({"", input->dtype, {input->shape, input->shape + input->rank}, input->data, ""});
    std::vector<Tensor> outputs = model_.call(inputs);
    std::vector<BakeoffTensor> views;
    views.reserve(outputs.size());
    for (Tensor& output : outputs)
      views.push_back({"", settings::outputs[views.size()].code, output.shape.size(), output.shape.data(),
                       output.data.data(), nullptr});
    for (size_t photo = 0; photo < wanted; ++photo)
      answers.push_back(copy_of(
          *required(bakeoff_photos_answer(task_.get(), views.data(), views.size(), photo)), photos[photo]));
  }

  Answer copy_of(const BakeoffAnswer& given, const BakeoffPhoto& photo) const {
    Answer answer;
    answer.task = given.task;
    answer.width = photo.width;
    answer.height = photo.height;
    if (given.mask != nullptr) {
      answer.mask.assign(given.mask,
                         given.mask + static_cast<size_t>(photo.width) * static_cast<size_t>(photo.height));
    } else if (answer.task == "detector") {
      for (const float* box = given.values; box != given.values + given.count; box += 6) {
        const int number = static_cast<int>(box[5]);
        answer.boxes.push_back({box[0], box[1], box[2], box[3], box[4], number, class_name(number)});
      }
    } else {
      answer.values.assign(given.values, given.values + given.count);
      if (answer.task == "embedding") return answer;
      const auto best = std::ranges::max_element(answer.values);
      answer.number = static_cast<int>(best - answer.values.begin());
      answer.name = class_name(answer.number);
      answer.score = *best;
    }
    return answer;
  }

  Model model_;
  std::unique_ptr<BakeoffPhotoTask, decltype(&bakeoff_photos_close)> task_;
  std::mutex turn_;
};
