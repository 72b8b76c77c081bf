#include <cmath>

#include "base/core/hash.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/files.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

double rounded(DType dtype, double value) { return Tensor::of(dtype, {}, std::vector{value}).at(0); }

TEST(Text, AnEmptyArgumentStaysInAShellLine) { EXPECT_EQ(shell_line({"a", "", "b c"}), "a '' 'b c'"); }

TEST(Files, AWriterThatThrowsLeavesNothingBehind) {
  const TempFolder folder;
  const auto fail = [](std::ostream& /*out*/) { throw Error("no"); };
  EXPECT_THROW(replace_file(folder.path / "x", fail), Error);
  EXPECT_TRUE(fs::is_empty(folder.path));
}

TEST(Tensor, HalfFloatsRoundAsIeeeSays) {
  EXPECT_EQ(rounded(DType::float16, 0.1), 0.0999755859375);
  EXPECT_EQ(rounded(DType::float16, 2049), 2048);  // Ties go to the even neighbour.
  EXPECT_EQ(rounded(DType::float16, 65519), 65504);
  EXPECT_EQ(rounded(DType::float16, 65520), HUGE_VAL);
  EXPECT_EQ(rounded(DType::float16, 6e-8), 0x1p-24);
  EXPECT_EQ(rounded(DType::bfloat16, 3.14159), 3.140625);
  EXPECT_TRUE(std::isnan(rounded(DType::bfloat16, std::nan(""))));
}

TEST(Tensor, EveryHalfFloatSurvivesARoundTrip) {
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    for (unsigned bits = 0; bits < 0x10000; ++bits) {
      const Tensor tensor{dtype, {}, {static_cast<std::byte>(bits & 255), static_cast<std::byte>(bits >> 8)}};
      if (std::isnan(tensor.at(0))) continue;
      ASSERT_EQ(Tensor::of(dtype, {}, values_of(tensor)), tensor) << bits;
    }
  }
}

TEST(Tensor, ACastToIntegersMustBeExact) {
  EXPECT_THAT(values_of(cast(floats({2}, {3, -4}), DType::int8).value()), ElementsAre(3, -4));
  EXPECT_FALSE(cast(floats({1}, {0.5}), DType::int64));
  EXPECT_FALSE(cast(floats({1}, {256}), DType::uint8));
  EXPECT_FALSE(cast(floats({1}, {2}), DType::boolean));
  EXPECT_FALSE(cast(floats({1}, {std::nan("")}), DType::int32));
}

TEST(Tensor, ImpossibleShapesAreRefused) {
  EXPECT_EQ(element_count({}), 1);
  EXPECT_EQ(element_count({3, 0}), 0);
  EXPECT_THAT(refusal([] { element_count({1LL << 40, 1LL << 40, 0}); }), HasSubstr("too many elements"));
  EXPECT_THAT(refusal([] { element_count({-1}); }), HasSubstr("negative"));
  EXPECT_THAT(refusal([] { element_count(Shape(33, 1)); }), HasSubstr("the limit is 32"));
}

TEST(Text, ControlCharactersAndBrokenUtf8AreReplaced) {
  EXPECT_EQ(printable("a\x1b[2Jb\xff"), "a\uFFFD[2Jb\uFFFD");
  EXPECT_EQ(printable("入力/é"), "入力/é");
}

TEST(Text, PrintableTextIsLeftAloneAndHasNoControlBytes) {
  Random random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text(random.below(12), ' ');
    for (char& letter : text) letter = static_cast<char>(random.below(256));
    const std::string once = printable(text);
    ASSERT_EQ(printable(once), once);
    for (const char letter : once) ASSERT_GE(static_cast<unsigned char>(letter), 0x20);
  }
}

TEST(Text, ALongMessageIsCutBetweenCharacters) { EXPECT_EQ(one_line("a\n  éé\n", 5), "a é…"); }

TEST(Text, AnAbridgedMessageKeepsBothEnds) { EXPECT_EQ(abridged("first\nmiddle\ncause", 10), "first…cause"); }

TEST(Text, ANumberMustBeTheWholeText) {
  EXPECT_EQ(parse_integer(" 12 "), 12);
  EXPECT_FALSE(parse_integer("12x"));
  EXPECT_FALSE(parse_integer("99999999999999999999"));
  EXPECT_EQ(parse_number("1e-3"), 0.001);
  EXPECT_FALSE(parse_number(""));
}

TEST(Units, QuantitiesHaveThreeDigits) {
  EXPECT_EQ(format_seconds(12.34e-6), "12.3 µs");
  EXPECT_EQ(format_seconds(0.9996), "1.00 s");
  EXPECT_EQ(format_bytes(4'800'000), "4.80 MB");
  EXPECT_EQ(format_count(1'002'003), "1,002,003");
  EXPECT_EQ(format_error(2.04e-6), "2e-6");
}

TEST(Units, SizesAreReadInBothConventions) {
  EXPECT_EQ(parse_bytes("512MB"), 512'000'000U);
  EXPECT_EQ(parse_bytes("2 GiB"), 2ULL << 30);
  EXPECT_FALSE(parse_bytes("-1"));
  EXPECT_FALSE(parse_bytes("lots"));
}

TEST(Fingerprint, PartsDoNotRunTogether) {
  EXPECT_NE(Fingerprint().add("ab").add("c").hex(), Fingerprint().add("a").add("bc").hex());
}

TEST(Tensor, PixelsKeepTheirValuesAsFloatsAtAnyLength) {
  std::vector<double> pixels(200);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<double>(255 - i);
  EXPECT_EQ(cast(Tensor::of(DType::uint8, {200}, pixels), DType::float32).value().numbers(), pixels);
}

}  // namespace
}  // namespace bakeoff
