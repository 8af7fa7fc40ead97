#include "cc/kernels/lapack/pieces.h"

#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(PiecesTest, CoverTheLengthInOrder) {
  for (int64_t length : {0, 1, 15, 16, 17, 1001, 100000}) {
    int64_t end = 0;
    Pieces(length, 1e12, 100).ForEach({}, [&](int64_t start, int64_t width) {
      EXPECT_EQ(start, end);
      EXPECT_GT(width, 0);
      end += width;
    });
    EXPECT_EQ(end, length);
  }
}

TEST(PiecesTest, AreFewIfThereIsLittleWorkOrWidth) {
  EXPECT_EQ(Pieces(1024, kLeastWork, 8).count(), 1);
  EXPECT_EQ(Pieces(1024, 4 * kLeastWork, 8).count(), 4);
  EXPECT_EQ(Pieces(1024, 1e12, 128).count(), 8);
  EXPECT_EQ(Pieces(32, 1e12, 128).count(), 2);
}

}  // namespace
}  // namespace sgraph::kernels::lapack
