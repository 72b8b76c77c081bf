#include "inputs/formats/texts.hpp"

#include "support.hpp"

namespace bakeoff {
namespace {

using TextSamples = std::vector<std::vector<std::string>>;

TextSamples texts_in(const std::string& name, const std::string& text, const TextRequest& request = {}) {
  return read_texts(TempFolder().write(name, text), request).samples;
}

TEST(Texts, TheColumnIsFoundHoweverTheTableWasSaved) {
  const TextSamples both{{"it 's \"fine\", so "}, {"no"}};
  for (const auto& [name, text] : std::vector<std::pair<std::string, std::string>>{
           {"a.tsv", "sentence\tlabel\nit 's \"fine\", so \t1\nno\t0\n"},
           {"a.tsv", "idx\tanything\n0\t\"it 's \"\"fine\"\", so \"\n1\tno\n"},
           {"a.csv", "\xef\xbb\xbf,Label,Text\r\n0,pos,\"it 's \"\"fine\"\", so \"\r\n1,neg,no\r\n"},
           {"a.csv", "review\n\"it 's \"\"fine\"\", so \"\nno\n"},
           {"a.csv", "1;it 's \"fine\", so \n0;no\n"},
           {"a.jsonl", R"({"label": 1, "label_text": "pos", "text": "it 's \"fine\", so "})"
                       "\n"
                       R"({"text": "no", "label": 0})"}})
    EXPECT_EQ(texts_in(name, text), both) << text;
}

TEST(Texts, TwoColumnsAreAPairInTheOrderOfTheirMeaning) {
  const TextSamples pairs{{"q, one", "p one"}, {"q two", "p two"}};
  EXPECT_EQ(texts_in("a.txt", "q, one\tp one\nq two\tp two\n"), pairs);
  EXPECT_EQ(texts_in("a.tsv", "passage\tquery\np one\tq, one\np two\tq two\n"), pairs);
  EXPECT_EQ(texts_in("a.csv", "\"q, one\",p one,4.5\nq two,p two,0.25\n"), pairs);
}

TEST(Texts, ARowOfWordsAboveSentencesIsAHeader) {
  const std::string rows = "is it,a b\nwas it,c d\nif it,e f\ndo it,g h\n";
  EXPECT_THAT(refusal([&] { texts_in("a.csv", "author,snippet\n" + rows); }),
              HasSubstr(R"(columns "author" and "snippet" hold text; name one, or a pair)"));
  EXPECT_EQ(texts_in("a.csv", "question,snippet\n" + rows, {.columns = {"1", "2"}}).size(), 4U);
  EXPECT_EQ(texts_in("a.csv", "why,it is\n" + rows).size(), 5U);
  EXPECT_EQ(texts_in("a.csv", "cat,dog\nsun,moon\nup,down\nin,out\nred,blue\n").size(), 5U);
}

TEST(Texts, ATsvThatQuotesNothingKeepsItsQuotesAndItsRows) {
  EXPECT_EQ(texts_in("a.tsv", "text\tlabel\n\"open\t1\nplain\t0\nclosed\"\t1\n"),
            (TextSamples{{"\"open"}, {"plain"}, {"closed\""}}));
}

TEST(Texts, MoreColumnsAreAskedAboutAndTheAdviceWorks) {
  const std::string text = "one a\ttwo a\tthree a\none b\ttwo b\tthree b\n";
  EXPECT_THAT(refusal([&] { texts_in("a.tsv", text); }), HasSubstr("--text-columns 1,2"));
  EXPECT_EQ(texts_in("a.tsv", text, {.columns = {"1", "2"}}).at(1),
            (std::vector<std::string>{"one b", "two b"}));
  EXPECT_EQ(texts_in("a.csv", "x,y,z\na,b,c\n", {.columns = {"z"}}), TextSamples{{"c"}});
}

TEST(Texts, WhatWouldBeGarbledIsRefusedWithItsLine) {
  using namespace std::string_literals;
  EXPECT_THAT(refusal([] { texts_in("a.csv", "text,label\nyes, good,1\n"); }),
              HasSubstr("line 2 has 3 columns"));
  EXPECT_THAT(refusal([] { texts_in("a.txt", "fine\ncaf\xe9\n"); }),
              HasSubstr("line 2: the text is not UTF-8"));
  EXPECT_THAT(refusal([] { texts_in("a.txt", "h\0i\0\n\0"s); }), HasSubstr("save it as UTF-8"));
}

TEST(Texts, ATableOfNumbersHasNone) { EXPECT_TRUE(texts_in("a.csv", "1,2,3\n4,5,6\n").empty()); }

}  // namespace
}  // namespace bakeoff
