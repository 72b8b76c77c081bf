#include <cmath>

#include "base/core/lists.hpp"
#include "inputs/formats/labels.hpp"
#include "support.hpp"
#include "tasks/detector/average_precision.hpp"
#include "tasks/gate/task_choice.hpp"

namespace bakeoff {
namespace {

Boxes random_boxes(Random& random, std::size_t count) {
  Boxes boxes(count);
  const auto up_to = [&](double most) { return static_cast<float>(most * random.uniform()); };
  for (Box& box : boxes) {
    box = {up_to(20), up_to(20), 25 + up_to(20), 25 + up_to(20), up_to(1), static_cast<int>(random.below(3))};
  }
  return boxes;
}

TEST(Boxes, SuppressionLeavesNoOverlapAndDropsNoBoxWithoutABetterOne) {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Boxes all = random_boxes(random, 30), kept = suppressed(all, {0, 0.5});
    for (const Box& box : all) {
      const auto hides = [&](const Box& other) {
        return other.number == box.number && other.score > box.score && iou(box, other) > 0.5;
      };
      EXPECT_NE(contains(kept, box.score, &Box::score), std::ranges::any_of(kept, hides));
    }
  }
}

TEST(Boxes, AWeightOfTwoScoresAsThePhotoTwiceDoes) {
  Random random(2);
  std::vector<Boxes> found;
  std::vector<TrueBoxes> truths;
  for (int photo = 0; photo < 4; ++photo) {
    found.push_back(random_boxes(random, 12));
    truths.push_back(mapped(random_boxes(random, 6), [](const Box& box) { return TrueBox{box}; }));
  }
  const auto weighted = BoxMatches(truths, found).average_precisions(std::vector{2.0, 1.0, 1.0, 0.0});
  std::tie(found[3], truths[3]) = std::pair(found[0], truths[0]);
  EXPECT_THAT(BoxMatches(truths, found).average_precisions(std::vector(4, 1.0)),
              testing::Pointwise(testing::DoubleNear(1e-12), weighted));
  EXPECT_GT(weighted[0], 0);
}

TEST(Boxes, NoOutputsOfAnyShapeMakeAHeadReadPastTheirEnd) {
  Random random(3);
  const ModelDescription model;
  const Given given;
  int decoded = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    Tensors outputs(1 + random.below(4));
    for (Tensor& output : outputs) {
      Shape shape(random.below(2), 1);
      while (random.below(4) > 0 && shape.size() < 3)
        shape.push_back(std::array{0, 1, 3, 4, 4, 5, 6, 21, 21}.at(random.below(9)));
      output = Tensor::zeros(random.below(4) == 0 ? DType::int64 : DType::float32, shape);
      for (std::size_t at = 0; at < output.size(); ++at)
        output.set(
            at, std::array{0.0, 0.5, 1.0, -3.0, 1e20, double{NAN}}.at(random.below(trial % 2 == 0 ? 3 : 6)));
    }
    const TaskRequest request{
        .decode =
            std::string(random.below(4) == 0 ? "" : head_names.at(random.below(head_names.size() - 1)))};
    try {
      const Tasks tasks = choose_tasks({model, given, request, {{1, 3, 32, 32}}, outputs});
      if (!tasks.main().head) continue;
      const auto views = mapped(outputs, [](const Tensor& own) {
        return OutputView{own.data.data(), own.dtype, own.shape}.of_sample(0, 1);
      });
      for (const Box& box : suppressed(decode_boxes(*tasks.main().head, views, 0.1), {}))
        EXPECT_TRUE(box.number >= 0 && std::isfinite(box.area()));
      ++decoded;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("output"));
    }
  }
  EXPECT_GT(decoded, 50);
}

TEST(Boxes, AHeadWithTooFewColumnsForItsKindIsRefused) {
  const std::array<float, 6> values{};
  const std::array views{
      OutputView{reinterpret_cast<const std::byte*>(values.data()), DType::float32, {2, 3}}};
  for (const std::size_t columns : {0U, 3U}) {
    const Head head{.kind = HeadKind::end_to_end, .outputs = {0}, .columns = columns};
    EXPECT_THROW(decode_boxes(head, views, 0.1), Error);
  }
}

TEST(Boxes, CocoIdsAndCrowdFlagsMayBeWrittenAsFloats) {
  const TempFolder folder;
  const auto sizes = [] { return std::vector{Size{40, 30}}; };
  const LabelRequest request{.samples = 1, .files = {"a.jpg"}, .photo_sizes = sizes};
  std::vector<std::string> notes;
  const std::string coco = R"({"images": [{"id": 7, "file_name": "a.jpg"}],
      "annotations": [{"image_id": 7.0, "category_id": 4, "iscrowd": 1.0, "bbox": [2, 4, 10, 20]}]})";
  EXPECT_THAT(read_labels(folder.write("a.json", coco), request, notes).read(0).numbers(),
              ElementsAre(2, 4, 12, 24, 4, 1));
}

TEST(Boxes, DamagedLabelsAreRefusedOrRead) {
  const TempFolder folder;
  const LabelRequest request{.samples = 1, .files = {"a.jpg"}, .photo_sizes = [] {
                               return std::vector{Size{40, 30}};
                             }};
  std::vector<std::string> notes;
  const std::string coco =
      R"({"images": [{"id": "x", "file_name": "a.jpg", "width": 80, "height": 60}], "categories": [{"id": 4, "name": "cat"}],
      "annotations": [{"image_id": "x", "category_id": 4, "iscrowd": true, "bbox": [2, 4, 10, 20], "segmentation": {"counts": [1]}}]})";
  EXPECT_THAT(read_labels(folder.write("a.json", coco), request, notes).read(0).numbers(),
              ElementsAre(1, 2, 6, 12, 4, 1));
  expect_parsed_or_refused(
      coco, [&](const std::string& text) { read_labels(folder.write("a.json", text), request, notes); });
  expect_parsed_or_refused("3 0.5 0.5 0.25 0.125\n", [&](const std::string& text) {
    read_labels(folder.write("yolo/a.txt", text).parent_path(), request, notes);
  });
}

}  // namespace
}  // namespace bakeoff
