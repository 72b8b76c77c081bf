#include "inputs/model/onnx.hpp"

#include <protozero/pbf_writer.hpp>

#include "support.hpp"

namespace bakeoff {
namespace {

// Field numbers are those of onnx/onnx.proto.
std::string bytes(std::uint32_t tag, const std::string& value) {
  std::string message;
  protozero::pbf_writer(message).add_string(tag, value);
  return message;
}

std::string number(std::uint32_t tag, std::int64_t value) {
  std::string message;
  protozero::pbf_writer(message).add_int64(tag, value);
  return message;
}

std::string value_info(const std::string& name, const std::vector<std::string>& dimensions) {
  std::string shape;
  for (const auto& dimension : dimensions) shape += bytes(1, dimension);
  return bytes(1, name) + bytes(2, bytes(1, number(1, 1) + bytes(2, shape)));
}

std::string model(const std::string& graph) {
  return number(1, 8) + bytes(7, graph + bytes(12, value_info("y", {})));
}

std::string external_weights(const std::string& location) {
  return bytes(5, bytes(8, "w") + bytes(13, bytes(1, "location") + bytes(2, location)));
}

std::string typical_model() {
  return model(bytes(11, value_info("x", {bytes(2, "N"), number(1, 3), bytes(2, "?"), number(1, -1)})) +
               bytes(11, value_info("w", {})) + external_weights("w.bin"));
}

void describe(const std::string& file) { parse_onnx_model(file); }

TEST(OnnxModel, LargeWeightsAreCountedAndPassedOverWhereverTheyLie) {
  const std::string weights =
      number(1, 5000) + number(2, 1) + bytes(9, std::string(20'000, 'w')) + bytes(8, "w");
  const std::string file =
      model(bytes(5, weights) +
            bytes(1, bytes(4, "If") + bytes(5, bytes(6, bytes(1, bytes(5, bytes(5, weights)))))));
  int skipped = 0;
  EXPECT_EQ(parse_onnx_model(file, [&] { ++skipped; }).inventory.parameter_bytes, 40'000);
  EXPECT_EQ(skipped, 2);
  expect_parsed_or_refused(file, describe);
}

TEST(OnnxModel, WeightsAreNotInputsAndPlaceholdersAreNotNames) {
  const ModelDescription description = parse_onnx_model(typical_model());
  ASSERT_THAT(names_of(description.inputs), ElementsAre("x"));
  EXPECT_EQ(format_dimensions(description.inputs[0]), "[N, 3, ?, ?]");
  EXPECT_EQ(description.inputs[0].dimensions->at(2).name, "");
  EXPECT_THAT(description.side_files, ElementsAre(testing::Key("w.bin")));
}

TEST(OnnxModel, WeightsOutsideTheModelsFolderAreRefused) {
  for (const char* location : {"../w.bin", "a/../../w.bin", "/w.bin"}) {
    EXPECT_THAT(refusal([&] { parse_onnx_model(model(external_weights(location))); }),
                HasSubstr("outside the model's folder"));
  }
}

TEST(OnnxModel, WhatStandsInItsPlaceIsNamed) {
  const auto why = [](const std::string& text) { return refusal([&] { parse_onnx_model(text); }); };
  EXPECT_THAT(why(""), HasSubstr("empty"));
  EXPECT_THAT(why("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("Git LFS pointer"));
  EXPECT_THAT(why("\n<!DOCTYPE html>"), HasSubstr("web page"));
  EXPECT_THAT(why(typical_model().substr(0, 40)), HasSubstr("cut off"));
  EXPECT_THAT(why("hello"), HasSubstr("not an ONNX model"));
}

TEST(OnnxModel, DeepNestingIsRefused) {
  std::string graph;
  for (int depth = 0; depth < 200; ++depth) graph = bytes(1, bytes(5, bytes(6, graph)));
  EXPECT_THAT(refusal([&] { parse_onnx_model(model(graph)); }), HasSubstr("nested more than 64"));
}

std::string node(const std::string& op, const std::vector<std::string>& inputs, const std::string& output) {
  std::string message = bytes(4, op) + bytes(2, output);
  for (const auto& input : inputs) message += bytes(1, input);
  return bytes(1, message);
}

std::string table(const std::string& name, std::int64_t rows) {
  return bytes(5, bytes(8, name) + number(2, 1) + number(1, rows) + number(1, 4));
}

std::string two_tables() {
  return model(bytes(11, value_info("x", {number(1, 9), number(1, 9)})) + table("large", 100) +
               table("small", 7) + node("Cast", {"x"}, "ids") + node("Gather", {"large", "ids"}, "a") +
               node("Slice", {"ids"}, "some") + node("Gather", {"small", "some"}, "b") +
               node("QuantizeLinear", {"b"}, "q") + node("ArgMax", {"q"}, "y"));
}

TEST(OnnxModel, ATableThatOnlySomeValuesIndexLimitsGeneratingButNotTheUser) {
  const ModelDescription description = parse_onnx_model(two_tables());
  EXPECT_EQ(description.inputs.at(0).usage.table_rows, 7);
  EXPECT_EQ(description.inputs.at(0).usage.binding_rows, 100);
  EXPECT_EQ(description.outputs.at(0).origin.chosen_by, "ArgMax");
  EXPECT_EQ(description.inventory.parameters, 428);
}

TEST(OnnxModel, ACycleEndsTheTrace) {
  const std::string cycle = bytes(11, value_info("x", {})) + node("Concat", {"x", "y"}, "a") +
                            node("Identity", {"a"}, "b") + node("Identity", {"y"}, "y") +
                            node("Concat", {"b"}, "x");
  EXPECT_FALSE(parse_onnx_model(model(cycle)).inputs.at(0).usage.table_rows);
}

TEST(OnnxModel, DamageToItsNodesIsRefusedOrHarmless) { expect_parsed_or_refused(two_tables(), describe); }

TEST(OnnxValue, ASequenceIsItsValuesAndTheirShapes) {
  const std::string sequence =
      bytes(3, number(1, 2) + number(2, 2) + bytes(9, "ab")) + bytes(3, number(2, 2) + bytes(9, "c"));
  const auto parse = [](const std::string& text) {
    return parse_onnx_value(text, {.container = Container::sequence}).tensor;
  };
  EXPECT_THAT(values_of(parse(sequence)), ElementsAre('a', 'b', 'c'));
  EXPECT_EQ(parse(sequence).structure, "[2,scalar]");
  expect_parsed_or_refused(sequence, parse);
}

TEST(OnnxModel, DamageIsRefusedOrHarmless) { expect_parsed_or_refused(typical_model(), describe); }

TEST(OnnxTensor, TypedFieldsAreReadAsRawDataIs) {
  const std::string head = number(1, 2) + number(2, 5) + bytes(8, "t");
  const NamedTensor typed = parse_onnx_tensor(head + number(5, -2) + number(5, 258));
  EXPECT_EQ(typed.name, "t");
  EXPECT_THAT(values_of(typed.tensor), ElementsAre(-2, 258));
  EXPECT_EQ(parse_onnx_tensor(head + bytes(9, "\xfe\xff\x02\x01")).tensor, typed.tensor);
  EXPECT_THAT(refusal([&] { parse_onnx_tensor(head + number(5, 1)); }), HasSubstr("do not fill shape 2"));
}

TEST(OnnxTensor, DamageIsRefusedOrHarmless) {
  expect_parsed_or_refused(number(1, 2) + number(1, 1) + number(2, 1) + bytes(9, "12345678"),
                           parse_onnx_tensor);
}

}  // namespace
}  // namespace bakeoff
