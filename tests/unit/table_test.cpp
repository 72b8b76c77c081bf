#include "inputs/formats/table.hpp"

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
}

TEST(Table, ByteOrderMarksAndLineEndsAreUndone) {
  using namespace std::string_literals;
  const TempFolder folder;
  for (const std::string& bytes : {"\xef\xbb\xbfx\r\n1\r\n"s, "x\r1\r"s, "\xff\xfex\0\n\0001\0\n\0"s})
    EXPECT_EQ(read_sheet_text(folder.write("t", bytes), 100).text, "x\n1\n");
  EXPECT_EQ(read_sheet_text(folder.write("t", "x\n12\n345\n"), 6).text, "x\n12\n");
}

TEST(Table, NoRowIsLostOrShiftedInSilence) {
  const auto why = [](const std::string& text) { return refusal([&] { matrix(text, 3); }); };
  EXPECT_THAT(why("a,b,c,note\n1,2,3,ok\n4,5,6,\"open\n7,8,9,x\n1,1,1,y"), HasSubstr("line 3 opens a quote"));
  EXPECT_THAT(why("a,b,c,note\n1,2,3,\"open\n4,5,6,x\n7,8,9,\"y, z\""), HasSubstr("line 2 opens a quote"));
  EXPECT_THAT(why("a,b,c\n1,2,3\n5,6\n7,8,9"), HasSubstr("line 3 has 2 columns"));
  EXPECT_THAT(why("1,2,3\n5,6\n7,8,9"), HasSubstr("line 2 has 2 columns"));
  EXPECT_EQ(matrix("a,b,c\nNA,NA,1\n4,5,6", 3).size(), 6);
  EXPECT_THAT(matrix("a,b,c\n0,1,2\n4,5,6", 3), ElementsAre(0, 1, 2, 4, 5, 6));
  EXPECT_THAT(matrix("a,b,note\n1,2,\"two\nlines\"\n3,4,5\" disk"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(refusal([] { matrix("0,1\n0.5,2.0\n1e+16,3.0\n"); }), HasSubstr("a sample or pandas' header"));
  EXPECT_THAT(matrix("0.0,1.0\n0.5,2.0\n"), ElementsAre(0, 1, 0.5, 2));
  EXPECT_THAT(matrix("0,1\n0.5,2\n"), ElementsAre(0, 1, 0.5, 2));
  EXPECT_THAT(matrix(" 1.5   2\n13     4\n"), ElementsAre(1.5, 2, 13, 4));
}

TEST(Table, AColumnHeadedYIsTheLabelsOrAnInputAndNeverBoth) {
  EXPECT_THAT(matrix("a,b,y\n1,2,0\n3,4,1"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(matrix("x,y\n1,2\n3,4"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(refusal([] { table_inputs("x,y\n1,2\n3,4", {input("p", DType::float32, 2)}, {0}, true); }),
              HasSubstr("besides its labels"));
}

TEST(Table, JsonLinesAreATable) {
  EXPECT_EQ(people(R"({"kids": 2, "home_town": "Oslo", "age": 1.5, "tags": []})"),
            people("home_town,age,kids\nOslo,1.5,2"));
  EXPECT_THAT(refusal([] { people("{\"age\": 1}\n{\"age\": "); }), HasSubstr("line 2 is not a JSON object"));
}

}  // namespace
}  // namespace bakeoff
