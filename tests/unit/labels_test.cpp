#include "inputs/formats/labels.hpp"

#include <fmt/format.h>

#include "inputs/model/listed_names.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

using Words = std::vector<std::string>;

std::vector<double> labels_in(const std::string& text, const Words& files = {}, std::size_t samples = 2) {
  return values_of(table_labels(text, {files.empty() ? samples : files.size(), files}).classes);
}

std::string why_no_labels(const std::string& text, const Words& files = {}) {
  return refusal([&] { labels_in(text, files); });
}

TEST(Labels, TheyAreTheOnlyColumnOrTheOneSoHeaded) {
  for (const char* text : {"7\n2\n", "Test digits\n\ndigit\n7\n2", "id;Label\n1;7\n2;2,0", ",label\n0,7\n1,2",
                           "{\"label\": 7}\n{\"label\": 2}", "good\t7\nbad\t2", "a b.npy 7\nc.npy 2"})
    EXPECT_THAT(labels_in(text), ElementsAre(7, 2)) << text;
  EXPECT_THAT(table_labels("kind\ncat\ndog", {2}).classes.strings(), ElementsAre("cat", "dog"));
  for (const char* text : {"a,b\n1,2\n3,4", "ID\n0\n1"})
    EXPECT_THAT(why_no_labels(text), HasSubstr("head one \"label\"")) << text;
}

TEST(Labels, AFirstRowThatIsAClassIsNoHeading) {
  EXPECT_EQ(table_labels("cat\ndog\ncat", {2}).classes.size(), 3);
  EXPECT_EQ(table_labels("cow\ndog\ncat", {2, {}, {{"cat", "cow", "dog"}, true}}).classes.size(), 3);
  EXPECT_THAT(why_no_labels("NA\n1\n2"), HasSubstr("line 1"));
}

TEST(Labels, FarTooManyAreRefusedUnread) {
  std::string text;
  for (int row = 0; row < 200; ++row) text += "1\n";
  EXPECT_THAT(why_no_labels(text + "\"never closed"), HasSubstr("more than 4 labels for 2 samples"));
}

TEST(Labels, AColumnOfNamesGivesTheOrderHoweverItSpellsTheFiles) {
  for (const char* text :
       {"file,label\nx/b.npy,1\na.npy,0\nc.npy,5", "file,label\nB.NPY,1\nA.NPY,0", "id,label\nb,1\na,0",
        "image,digit\nb.jpg,1\na.jpg,0", "b.npy 1\na.npy 0", "x\\b.npy,1\n./a.npy,0"})
    EXPECT_THAT(labels_in(text, {"a.npy", "b.npy"}), ElementsAre(0, 1)) << text;
  EXPECT_THAT(labels_in(",file,label\n0,1.npy,7\n1,0.npy,3", {"0.npy", "1.npy"}), ElementsAre(3, 7));
  EXPECT_THAT(labels_in("id,file,label\n0,1.npy,7\n1,0.npy,3", {"0.npy", "1.npy"}), ElementsAre(3, 7));
}

TEST(Labels, NamesThatFitInPartOrTwiceAreRefused) {
  const Words files{"a.npy", "b.npy"};
  EXPECT_THAT(why_no_labels("file,label\nb.npy,1\nc.npy,0", files),
              HasSubstr("only 1 of the 2 sample files, and not a.npy"));
  EXPECT_THAT(why_no_labels("id,label\nb,1\naa,0", files), HasSubstr("only 1 of the 2"));
  EXPECT_THAT(why_no_labels("file,label\nx.npy,1\ny.npy,0", files), HasSubstr("only 0 of the 2"));
  EXPECT_THAT(why_no_labels("file,label\na.npy,1\nb.npy,0\na.npy,2", files), HasSubstr("lines 2 and 4"));
  EXPECT_THAT(why_no_labels("file,label\n0.jpg,1", {"red/0.jpg", "blue/0.jpg"}),
              HasSubstr("red/0.jpg or blue/0.jpg"));
}

TEST(Labels, EachFileKeepsItsClassWhateverTheOrderOfTheRows) {
  Random random(3);
  for (int trial = 0; trial < 100; ++trial) {
    Words files, rows;
    std::vector<double> classes;
    const std::string prefix = Words{"", "./", "/data/val/"}[random.below(3)];
    for (std::size_t file = 0; file < 12; ++file) {
      files.push_back(fmt::format("{}/{}.jpg", "rgb"[file % 3], file / 3));
      classes.push_back(static_cast<double>(random.below(5)));
      rows.insert(rows.begin() + static_cast<std::ptrdiff_t>(random.below(file + 1)),
                  fmt::format("{}{},{}", prefix, files.back(), classes.back()));
    }
    const std::string text = fmt::format("{}{}", trial % 2 == 0 ? "file,label\n" : "", fmt::join(rows, "\n"));
    ASSERT_EQ(labels_in(text, files), classes) << text;
  }
}

TEST(Labels, WithoutNamesTheyFollowTheSortedFilesAndNotTheirTurns) {
  const TempFolder folder;
  Words notes;
  const Labels labels = read_labels(folder.write("y.txt", "0\n1\n2\n3"),
                                    {4, {"a/2.npy", "b/1.npy", "a/10.npy", "b/2.npy"}}, notes);
  EXPECT_THAT(labels.classes, ElementsAre(0, 2, 1, 3));
}

TEST(Labels, DamageIsRefusedOrHarmless) {
  for (const char* clean : {"file,label\nb.npy,1\na.npy,0\n", "b.npy 1\na.npy 0\n", "{\"y\": 1}\n{\"y\": 0}"})
    expect_parsed_or_refused(clean, [](const std::string& text) {
      table_labels(text, {2, {"a.npy", "b.npy"}});
    });
}

TEST(ClassNames, AClassGoesByItsNameInAnyCaseOrByASynonymOrAnId) {
  const ClassNames names({"n01 tench, Tinca tinca", "Sea_Lion", "C", "c"}, false);
  for (const char* word : {"n01", "TENCH", "tinca_tinca"})
    EXPECT_THAT(names.numbers_of(word), ElementsAre(0)) << word;
  EXPECT_THAT(names.numbers_of("sea lion"), ElementsAre(1));
  EXPECT_THAT(names.numbers_of("c"), ElementsAre(3));
  EXPECT_FALSE(names.knows("lion"));
}

TEST(ClassNames, NumbersOnTheLinesMustNotContradictTheirOrder) {
  const TempFolder folder;
  for (const char* text : {"bird,2\ncat,0\ndog,1", "3 bird\n1 cat\n2 dog"})
    EXPECT_THAT(refusal([&] { read_class_names(folder.write("n", text)); }), HasSubstr("line 1 is")) << text;
  for (const char* text : {"cat,0\ndog,1\nbird,2", "class 1\nclass 3\nclass 2"})
    EXPECT_EQ(read_class_names(folder.write("n", text)).size(), 3) << text;
}

TEST(ClassNames, MetadataListsThemAsJsonOrAsPythonPrints) {
  for (const char* text : {R"({1: "it's 2", 0: 'a "b"'})", R"({"0": "a \"b\"", "1": "it's 2"})",
                           R"(['a "b"', 'it\'s 2'])", R"(a "b", it's 2)"})
    EXPECT_THAT(listed_names(text), ElementsAre("a \"b\"", "it's 2")) << text;
  for (const char* text : {"", "80", "{1: 'a'}", "[1, 2]", "{'"})
    EXPECT_TRUE(listed_names(text).empty()) << text;
}

}  // namespace
}  // namespace bakeoff
