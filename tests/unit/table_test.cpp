#include "data/table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support.hpp"

namespace bakeoff {
namespace {

TensorSpec input(const std::string& name, DType dtype, std::int64_t width = 1) {
  return {.name = name, .dtype = dtype, .dimensions = {{{}, {width}}}};
}

std::map<std::size_t, Tensor> people(const std::string& text) {
  return table_inputs(
      text, {input("home_town", DType::string), input("age", DType::float32), input("kids", DType::int64)},
      {0, 1, 2});
}

std::vector<double> matrix(const std::string& text, std::int64_t width = 2) {
  return values_of(table_inputs(text, {input("x", DType::float64, width)}, {0}).at(0));
}

TEST(Table, ColumnsAreFoundByNameHoweverTheFileWasSaved) {
  const auto clean = people("home_town,age,kids\n\"Paris, TX\",1.5,2\nOslo,1234.25,0\n");
  EXPECT_THAT(clean.at(0).strings(), ElementsAre("Paris, TX", "Oslo"));
  EXPECT_THAT(values_of(clean.at(1)), ElementsAre(1.5, 1234.25));
  for (const char* text :
       {"Kids;AGE;Home Town\n2;1,5;Paris, TX\n0;1.234,25;Oslo",
        "sep=;\nPeople, 2024\n\nhome_town;age;kids;note\n;;;\nParis, TX;1,5;2,0;x\n\nOslo;1 234,25;0;\n",
        "\thome_town\tage\tkids\n0\tParis, TX\t1.5\t2\n1\t Oslo \t1,234.25\t0\n",
        "home_town,age,kids\n\"Paris, TX\",\"1,5\",2\nhome_town,age,kids\nOslo,\"1234,25\",0\n"}) {
    EXPECT_EQ(people(text), clean) << text;
  }
}

TEST(Table, AMissingFloatIsNanAndAMissingIntegerIsAnError) {
  EXPECT_TRUE(std::isnan(people("home_town,age,kids\nOslo,,1").at(1).at(0)));
  EXPECT_THAT(refusal([] { people("home_town,age,kids\n\nOslo,1,"); }), HasSubstr("line 3, column 3"));
}

TEST(Table, WhatCannotBeReadIsNamed) {
  const auto why = [](const std::string& text) { return refusal([&] { people(text); }); };
  EXPECT_THAT(why("town,age,kids\nOslo,1,1"),
              HasSubstr("no column is named \"home_town\"; its header has: \"town\""));
  EXPECT_THAT(why("home_town;age;kids\nOslo;1,234;1"), HasSubstr("\"1,234\" may be a decimal mark"));
  EXPECT_THAT(why("home_town,age,kids\nOslo,1,5,1"), HasSubstr("line 2 has 4 columns"));
  EXPECT_THAT(why("home_town,age,kids\nOslo,old,1"), HasSubstr("\"old\" is not a number"));
  EXPECT_THAT(why("home_town,age,kids\nK\xf6ln,1,1"), HasSubstr("not UTF-8"));
  EXPECT_THAT(why("home_town,age,Age,kids,age\nOslo,1,1,1,1"), HasSubstr("columns named \"age\""));
}

TEST(Table, ALoneInputTakesTheColumnsOfNumbers) {
  for (const char* text :
       {"1.5,2\n3,4", "1,5;2\n3;4", "1.5 2\n3 4\n", "Flowers\n,a,b,kind\n0,1.5,2,rose\n1,3,4,iris",
        "id,a,b,label\n7,1.5,2,0\n8,3,4,1"}) {
    EXPECT_THAT(matrix(text), ElementsAre(1.5, 2, 3, 4)) << text;
  }
  EXPECT_THAT(refusal([] { matrix("1,2,3\n4,5,6"); }), HasSubstr("3 columns of numbers"));
}

TEST(Table, NumbersSurviveEveryDelimiterAndDecimalMark) {
  Random random(12);
  for (int trial = 0; trial < 300; ++trial) {
    const char delimiter = ",;\t|"[random.below(4)];
    const bool decimal_comma = delimiter != ',' && random.below(2) == 0;
    const std::size_t width = 2 + random.below(4);
    std::vector<double> values(width * (1 + random.below(5)));
    std::string text;
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = (static_cast<double>(random.below(40'000)) - 20'000) / 4;
      std::string cell = fmt::format("{:.2f}", values[i]);
      if (decimal_comma) std::ranges::replace(cell, '.', ',');
      text += cell + ((i + 1) % width == 0 ? '\n' : delimiter);
    }
    ASSERT_EQ(matrix(text, static_cast<std::int64_t>(width)), values) << text;
  }
}

TEST(Table, DamageIsRefusedOrHarmless) {
  expect_parsed_or_refused("t\nhome_town;age;kids\n\"a;b\";1,5;2\nOslo;3;0\n", people);
  expect_parsed_or_refused("a,b\n1.5,2\n3,4\n", [](const std::string& text) { matrix(text); });
  expect_parsed_or_refused("file,label\nb.npy,1\na.npy,0\n", [](const std::string& text) {
    table_labels(text, 2, {"a.npy", "b.npy"});
  });
}

TEST(Table, ByteOrderMarksAndLineEndsAreUndone) {
  using namespace std::string_literals;
  const TempFolder folder;
  for (const std::string& bytes : {"\xef\xbb\xbfx\r\n1\r\n"s, "x\r1\r"s, "\xff\xfex\0\n\0001\0\n\0"s})
    EXPECT_EQ(read_sheet_text(folder.write("t", bytes), 100).text, "x\n1\n");
  EXPECT_EQ(read_sheet_text(folder.write("t", "x\n12\n345\n"), 6).text, "x\n12\n");
}

TEST(Labels, TheyAreTheOnlyColumnOrTheOneSoHeaded) {
  for (const char* text : {"7\n2\n", "Test digits\n\ndigit\n7\n2", "id;Label\n1;7\n2;2,0"})
    EXPECT_THAT(values_of(table_labels(text, 2, {})), ElementsAre(7, 2)) << text;
  EXPECT_THAT(table_labels("kind\ncat\ndog", 2, {}).strings(), ElementsAre("cat", "dog"));
  for (const char* text : {"a,b\n1,2\n3,4", "ID\n0\n1"})
    EXPECT_THAT(refusal([&] { table_labels(text, 2, {}); }), HasSubstr("head one \"label\""));
}

TEST(Labels, AColumnOfFileNamesGivesTheOrder) {
  EXPECT_THAT(values_of(table_labels("file,label\nx/b.npy,1\na.npy,0\nc.npy,5", 2, {"a.npy", "b.npy"})),
              ElementsAre(0, 1));
  EXPECT_THAT(refusal([] {
                table_labels("file,label\nb.npy,1\nc.npy,0", 2, {"a.npy", "b.npy"});
              }),
              HasSubstr("only 1 of the 2"));
}

}  // namespace
}  // namespace bakeoff
