#include "pipeline/catalog/manifest.hpp"

#include "pipeline/catalog/choice.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

constexpr const char* minimal = "[adapter]\nhost = 'python'\nfile = 'adapter.py'\n";

Manifest parse(const std::string& text) { return parse_manifest(text, "backends/mine"); }

TEST(Manifest, StepsBelongToTheirBackendUnlessTheyNameAnother) {
  const Manifest manifest =
      parse(minimal + std::string("[routes]\nonnx = [['lower'], ['other.clean', 'lower']]\n[steps.lower]\n"));
  EXPECT_THAT(manifest.routes.at("onnx"),
              ElementsAre(Route{"mine.lower"}, Route{"other.clean", "mine.lower"}));
  EXPECT_EQ(manifest.steps.at(0).script, "backends/mine/lower.py");
}

TEST(Manifest, GivenOptionsOverrideTheDefaults) {
  const Manifest manifest =
      parse(minimal + std::string("[options.a]\ndefault = '1'\n[options.b]\ndefault = '2'\n"));
  const Backend backend{manifest, manifest.adapters.front()};
  const BackendChoice choice{&backend, {{"b", "3"}, {"host", "python"}}};
  EXPECT_EQ(choice.own_options(), (StringMap{{"a", "1"}, {"b", "3"}}));
}

TEST(Manifest, MistakesNameTheFileAndTheKey) {
  EXPECT_THAT(refusal([] { parse(std::string("instal = 'x'\n") + minimal); }),
              HasSubstr("backends/mine/backend.toml: [top level] has no key \"instal\""));
  EXPECT_THAT(refusal([] { parse(std::string("devices = 'cpu'\n") + minimal); }),
              HasSubstr("\"devices\" must be a list"));
  EXPECT_THAT(refusal([] { parse("summary = 'x'"); }), HasSubstr("needs a table [adapter]"));
  EXPECT_THAT(refusal([] { parse("\n= 1"); }), HasSubstr("line 2"));
}

TEST(Manifest, AnOrderThatIsNoWholeNumberIsLeftAside) {
  EXPECT_EQ(
      parse_manifest("summary = 's'\norder = 2e28\n[adapter]\nhost = 'python'\nfile = 'a.py'", "mine").order,
      Manifest{}.order);
}

}  // namespace
}  // namespace bakeoff
