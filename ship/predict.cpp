// Prints each photo's answer as one line of JSON, as predict.py does. Usage: predict BUNDLE PHOTO...
#include <iostream>
#include <nlohmann/json.hpp>

#include "predictor.hpp"

namespace {

using Json = nlohmann::ordered_json;

Json name_or_null(const std::string& name) { return name.empty() ? Json() : Json(name); }

Json as_json(const Answer& answer) {
  if (answer.task == "classifier")
    return {{"class", answer.number}, {"name", name_or_null(answer.name)}, {"score", answer.score}};
  if (answer.task == "embedding") return {{"embedding", answer.values}};
  if (answer.task == "ranker") return {{"score", answer.score}};
  Json json;
  for (auto row = answer.mask.begin(); row != answer.mask.end(); row += answer.width)
    json["mask"].push_back(std::vector(row, row + answer.width));
  if (answer.task == "segmenter") return json;
  for (const char* key : {"boxes", "scores", "classes", "names"}) json[key] = Json::array();
  for (const Box& box : answer.boxes) {
    json["boxes"].push_back({box.left, box.top, box.right, box.bottom});
    json["scores"].push_back(box.score);
    json["classes"].push_back(box.number);
    json["names"].push_back(name_or_null(box.name));
  }
  return json;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("give the bundle's folder, and then photos");
  Predictor predict(argv[1]);
  for (int photo = 2; photo < argc; ++photo) std::cout << as_json(predict(argv[photo])).dump() << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
