#include "data/arrays.hpp"

#include "support.hpp"

namespace bakeoff {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                bool fortran = false) {
  const std::string header = "{'descr': '" + type + "', 'fortran_order': " + (fortran ? "True" : "False") +
                             ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, ByteOrderAndMemoryOrderAreUndone) {
  EXPECT_THAT(values_of(parse_npy(npy(">i2", "(2,)", "\x01\x02\xff\xfe"))), ElementsAre(258, -2));
  EXPECT_THAT(values_of(parse_npy(npy("|u1", "(2, 3)", "\1\4\2\5\3\6", true))),
              ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, RankZeroIsNotAVector) { EXPECT_EQ(parse_npy(npy("|u1", "()", "\7")).shape, Shape{}); }

TEST(Npy, PicklesAndShortFilesAreRefused) {
  EXPECT_THAT(refusal([] { parse_npy(npy("|O", "(1,)", "\x80")); }), HasSubstr("pickled"));
  EXPECT_THAT(refusal([] { parse_npy(npy("<f4", "(1000000000000,)", "1234")); }), HasSubstr("cut off"));
}

TEST(Npy, DamageIsRefusedOrHarmless) {
  expect_parsed_or_refused(npy(">i2", "(2, 2)", "12345678", true), parse_npy);
}

}  // namespace
}  // namespace bakeoff
