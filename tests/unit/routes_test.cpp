#include "pipeline/catalog/routes.hpp"

#include "pipeline/convert/step.hpp"
#include "pipeline/open/layout.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

Manifest backend(const std::string& name, const std::string& text) {
  return parse_manifest("[adapter]\nhost = 'python'\nfile = 'adapter.py'\n" + text, name);
}

std::vector<Manifest> bridged() {
  return {backend("first", "[[bridges]]\nfrom = 'a'\nto = 'b'\nroutes = [['ab'], ['ab2']]\n"),
          backend("second",
                  "[[bridges]]\nfrom = 'b'\nto = 'c'\nroutes = [['bc']]\n[[bridges]]\nfrom = 'c'\nto = "
                  "'b'\nroutes = [['cb']]\n")};
}

TEST(Routes, BridgesLeadToTheFormatThatABackendTakes) {
  EXPECT_THAT(
      routes_between("a", backend("mine", "[routes]\nc = [['own']]\n").routes, bridged()),
      ElementsAre(Route{"first.ab", "second.bc", "mine.own"}, Route{"first.ab2", "second.bc", "mine.own"}));
}

TEST(Routes, TheNearestFormatWins) {
  EXPECT_THAT(routes_between("b", backend("mine", "[routes]\nb = [[]]\nc = [['own']]\n").routes, bridged()),
              ElementsAre(Route{}));
}

TEST(Routes, ACircleOfBridgesLeadsNowhere) {
  EXPECT_TRUE(routes_between("b", backend("mine", "[routes]\na = [[]]\n").routes, bridged()).empty());
}

TEST(Layout, ChannelsMoveToTheLastAxisAndBack) {
  const Tensor first =
      Tensor::of(DType::int16, {2, 2, 1, 3}, std::vector<double>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  const Tensor last =
      Tensor::of(DType::int16, {2, 1, 3, 2}, std::vector<double>{0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11});
  EXPECT_EQ(moved(first, ChannelMove::to_last), last);
  EXPECT_EQ(laid_out_like({first}, {last}), Tensors{first});
}

TEST(Layout, AnOutputThatFitsAlreadyStaysAsItIs) {
  const Tensor cube = Tensor::of(DType::float32, {1, 2, 2}, std::vector<double>{0, 1, 2, 3});
  EXPECT_EQ(laid_out_like({cube}, {cube}), Tensors{cube});
}

TEST(Steps, ARequestFollowsTheFilesThatACompilersFlagsName) {
  const TempFolder folder;
  const Step step{.options = {"flags"}};
  const StepNeeds needs{
      .options = {{"flags", "--fast --spec=" + folder.write("spec.mlir", "before").string()}}};
  const std::string before = step_request(step, needs);
  EXPECT_EQ(step_request(step, needs), before);
  folder.write("spec.mlir", "after");
  EXPECT_NE(step_request(step, needs), before);
}

}  // namespace
}  // namespace bakeoff
