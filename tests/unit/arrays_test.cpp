#include "inputs/formats/array_formats.hpp"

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

Tensor parse_npy(const std::string& bytes) { return open_npy(bytes_in_memory(bytes)).whole(); }
Tensor parse_idx(const std::string& bytes) { return open_idx(bytes_in_memory(bytes)).whole(); }

TEST(Idx, SizesAndValuesAreBigEndian) {
  const Tensor tensor = parse_idx("\0\0\x0b\2\0\0\0\1\0\0\0\2\x01\x02\xff\xfe"s);
  EXPECT_EQ(tensor.shape, (Shape{1, 2}));
  EXPECT_THAT(values_of(tensor), ElementsAre(258, -2));
}

TEST(Idx, DamageIsRefusedOrHarmless) {
  expect_parsed_or_refused("\0\0\x08\2\0\0\0\2\0\0\0\2abcd"s, parse_idx);
}

TEST(Array, RowsStartOverAtTheEnd) {
  const Array array = open_npy(bytes_in_memory(npy("|u1", "(3, 2)", "\1\2\3\4\5\6")));
  EXPECT_THAT(values_of(array.rows(2, 3)), ElementsAre(5, 6, 1, 2, 3, 4));
}

TEST(Npy, FixedWidthStringsLoseTheirPadding) {
  EXPECT_THAT(parse_npy(npy("<U2", "(2,)", "\xe9\0\0\0\0\0\0\0a\0\0\0b\0\0\0"s)).strings(),
              ElementsAre("é", "ab"));
  EXPECT_THAT(parse_npy(npy("|S2", "(2,)", "a\0bc"s)).strings(), ElementsAre("a", "bc"));
}

TEST(Npy, AHeaderPastTheLimitIsRefusedUnread) {
  EXPECT_THAT(refusal([] { parse_npy("\x93NUMPY\2\0\xff\xff\xff\x7f"s); }), HasSubstr("limit of 65,536"));
}

TEST(Npy, ByteOrderAndMemoryOrderAreUndone) {
  EXPECT_THAT(values_of(parse_npy(npy(">i2", "(2,)", "\x01\x02\xff\xfe"))), ElementsAre(258, -2));
  EXPECT_THAT(values_of(parse_npy(npy("|u1", "(2, 3)", "\1\4\2\5\3\6", true))),
              ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, RankZeroIsNotAVector) { EXPECT_EQ(parse_npy(npy("|u1", "()", "\7")).shape, Shape{}); }

TEST(Npy, PicklesAndShortFilesAreRefused) {
  EXPECT_THAT(refusal([] { parse_npy(npy("|O", "(1,)", "\x80")); }), HasSubstr("pickled"));
  EXPECT_THAT(refusal([] { parse_npy(npy("<f4", "(100000000,)", "1234")); }), HasSubstr("cut off"));
}

TEST(Npy, DamageIsRefusedOrHarmless) {
  expect_parsed_or_refused(npy(">i2", "(2, 2)", "12345678", true), parse_npy);
}

}  // namespace
}  // namespace bakeoff
