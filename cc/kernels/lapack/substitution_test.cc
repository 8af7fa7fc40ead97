#include "cc/kernels/lapack/substitution.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

template <typename T>
void Check(InstructionSet set, int n, int k) {
  const Plain a = (Random(n, n, false) + 64 * Identity(n)).Lower();
  const Plain want = Random(n, k, false, 1);
  const Stored<T> x(a * want);
  SubstituteForward<T>(set, Stored<T>(a.Lower(NAN), k % 2), false, x);
  EXPECT_LT(Distance(Read(x), want), kBound<T>) << n << " " << k;
}

TEST(SubstitutionTest, IsRightForEachInstructionSetAndWidth) {
  for (InstructionSet set : InstructionSets()) {
    for (int n : {1, 4, 7, int{kMaxSubstitutedRows}}) {
      for (int k : {1, 3, 16, 48, 85}) {
        Check<float>(set, n, k);
        Check<double>(set, n, k);
      }
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
