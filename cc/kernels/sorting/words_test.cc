#include "cc/kernels/sorting/words.h"

#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(PackingTest, DropsOnlyTheBitsThatDoNotFit) {
  const Packing small({-5, 250}, 4, 32), whole({INT64_MIN, INT64_MAX}, 4, 64);
  EXPECT_EQ(small.dropped_bits, 0);
  EXPECT_EQ(small.Word(-3, 9), 2 * 16 + 9);
  EXPECT_EQ(whole.dropped_bits, 5);
  EXPECT_EQ(whole.Word(INT64_MIN, 0), 0);
  EXPECT_EQ(whole.Word(INT64_MAX, 15), INT64_MAX);
}

TEST(WordLoopsTest, PackRowsAndFindTheirTies) {
  for (InstructionSet set : InstructionSets()) {
    const WordLoops& loops = WordLoopsFor(set);
    std::vector<int64_t> keys(45), words(45);
    for (int i = 0; i < 45; ++i) keys[i] = ~(i - (i > 20) - (i > 43));
    const KeyRange range = loops.flip_and_measure(keys.data(), 45, -1);
    EXPECT_EQ(range.least, 0);
    EXPECT_EQ(range.greatest, 42);

    std::vector<int32_t> narrow(45);
    loops.pack_narrow({range, 5, 32}, keys.data(), 45, 3, 19, narrow.data());
    loops.widen(narrow.data(), 45, words.data());
    loops.pack_wide({range, 5, 64}, keys.data(), 45, 3, 19, keys.data());
    EXPECT_EQ(words, keys);

    int64_t* const first = words.data();
    EXPECT_EQ(loops.find_tie(first, first + 45, 5), first + 20);
    EXPECT_EQ(loops.find_tie(first + 21, first + 45, 5), first + 43);
    EXPECT_EQ(loops.find_tie(first + 21, first + 44, 5), first + 44);
    loops.keep_bits(first, 45, 31);
    for (int i = 0; i < 45; ++i) EXPECT_EQ(words[i], (i + 3) % 19);
  }
}

}  // namespace
}  // namespace sgraph::kernels
