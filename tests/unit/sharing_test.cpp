#include "results/store/sharing.hpp"

#include "support.hpp"

namespace bakeoff {
namespace {

std::string shortened(std::string text, const Record& record = {}) {
  const LocalFolders local{{"/home/jo ann"}, [](const std::string& path) { return path == "/usr/lib"; }};
  PathShortener({&record, 1}, local)(text);
  return text;
}

TEST(Sharing, APathInAMessageKeepsItsLastPart) {
  EXPECT_EQ(shortened("File \"/home/jo ann/src/net.py\", in /usr/lib/x/y.so: no"),
            "File \"net.py\", in y.so: no");
}

TEST(Sharing, SourcesKeepAsMuchAsTellsThemApart) {
  const Record record{
      .sources = {{"/srv/my models/old/m.onnx"}, {"/srv/my models/new/m.onnx"}, {"../../acme/x.onnx"}}};
  EXPECT_EQ(shortened("/srv/my models/old/m.onnx, /srv/my models/new/m.onnx or ../../acme/x.onnx", record),
            "old/m.onnx, new/m.onnx or x.onnx");
  EXPECT_EQ(shortened("/srv/my models/new/w.bin is missing", record), "w.bin is missing");
}

TEST(Sharing, WhatOnlyLooksLikeAPathStays) {
  const Record record{.command = {"--backend=a:keep-float=/layer1/Conv", "--scale", "1/255"}};
  for (const char* text : {"/layer1/Conv", "1/255", "hf:owner/model", "models/m.onnx",
                           "https://example.org/usr/lib/a", "a/usr/lib/b"})
    EXPECT_EQ(shortened(text, record), text);
}

TEST(Sharing, AnotherMachinesProgramLosesItsPath) {
  EXPECT_EQ(shortened("--on=ssh://pi/home/pi/bakeoff,local"), "--on=ssh://pi,local");
}

}  // namespace
}  // namespace bakeoff
